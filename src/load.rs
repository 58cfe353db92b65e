//! The pipeline from paths to a [`Profile`]: input, parse, correlate.

use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::correlate::correlate;
use crate::input::Stream;
use crate::parse::{Settings, parse};
use crate::{Error, Grammar, Profile, Result};

/// How to read logs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Grammars to try before the built-in ones. Default: none.
    pub grammars: Vec<Grammar>,
    /// Keep the text of each op, which listings need. Default: off, to save memory.
    pub keep_op_text: bool,
    /// How many bytes are read at a time. It never changes a result. Default: 256 KiB.
    pub block_size: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { grammars: Vec::new(), keep_op_text: false, block_size: 256 << 10 }
    }
}

impl ReadOptions {
    fn settings(&self) -> Settings {
        Settings { block_size: self.block_size, keep_op_text: self.keep_op_text }
    }
}

/// A file to read, and whether the user named it or only its folder.
struct Input {
    path: PathBuf,
    is_named: bool,
}

impl Profile {
    /// Reads one log or one folder of logs, with the default options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&[path], &ReadOptions::default())
    }

    /// Reads several logs together. Each path is a file, a folder, or `-` for standard input.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let mut inputs = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            if path.is_dir() {
                inputs.extend(
                    files_in(path)?.into_iter().map(|path| Input { path, is_named: false }),
                );
            } else {
                inputs.push(Input { path: path.to_owned(), is_named: true });
            }
        }
        let parsed: Vec<_> = inputs
            .par_iter()
            .map(|input| parse(Stream::open(&input.path)?, options.settings()))
            .collect();
        let (mut logs, mut skipped) = (Vec::new(), Vec::new());
        for (input, result) in inputs.iter().zip(parsed) {
            match result {
                Err(Error::NotALog { name, .. }) if !input.is_named => skipped.push(name),
                result => logs.push(result?),
            }
        }
        if logs.is_empty() {
            let names: Vec<_> =
                paths.iter().map(|path| path.as_ref().display().to_string()).collect();
            return Err(Error::NotALog {
                name: names.join(", "),
                reason: "no log is in this folder".to_owned(),
            });
        }
        let mut profile = correlate(logs, &options.grammars)?;
        profile.notes.extend(skipped_note(&skipped));
        Ok(profile)
    }

    /// Reads one log from any stream. `name` is what problems and reports call it.
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send,
        options: &ReadOptions,
    ) -> Result<Self> {
        correlate(vec![parse(Stream::new(name, reader)?, options.settings())?], &options.grammars)
    }
}

/// The regular files in a folder, by name.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|cause| Error::io(folder.display(), cause))?;
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}

fn skipped_note(names: &[String]) -> Option<String> {
    const SHOWN: usize = 3;
    let more = if names.len() > SHOWN {
        format!(" and {} more", names.len() - SHOWN)
    } else {
        String::new()
    };
    (!names.is_empty()).then(|| {
        format!("Skipped as not logs: {}{more}.", names[..names.len().min(SHOWN)].join(", "))
    })
}
