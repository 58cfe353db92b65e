//! Finds the text of source lines. A log is not trusted to name files, so only regular files with
//! a grammar's source extension are ever read.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use crate::model::{FileId, FrameId, Profile, SourceKind, Table};

/// Larger files are generated data rather than source.
const MAX_FILE_SIZE: u64 = 16 << 20;
/// In path components. Trying every tail of a long path would take quadratic time and memory.
const LONGEST_TAIL: usize = 64;

/// The source files of a [`Profile`], read when first needed.
///
/// A file is looked for under each root, then at its logged path, then beside the log. Under a
/// folder, the longest tail of the logged path that exists wins.
#[derive(Debug)]
pub struct Sources<'a> {
    profile: &'a Profile,
    roots: Vec<PathBuf>,
    /// The files that may be the logged one, likeliest first.
    candidates: Table<FileId, OnceLock<Vec<Candidate<'a>>>>,
}

#[derive(Clone, Debug)]
struct Candidate<'a> {
    path: PathBuf,
    kind: &'a SourceKind,
    /// It is the very file that the log names, and was changed after the log.
    is_newer: bool,
    lines: OnceLock<Lines>,
}

/// A file's text, and where each of its lines ends.
#[derive(Clone, Debug)]
struct Lines {
    text: String,
    ends: Vec<u32>,
}

impl<'a> Sources<'a> {
    /// Looks under `roots` first.
    pub fn new(profile: &'a Profile, roots: &[PathBuf]) -> Self {
        Self { profile, roots: roots.to_vec(), candidates: profile.files.parallel(OnceLock::new()) }
    }

    /// Reads no file at all.
    pub fn none(profile: &'a Profile) -> Self {
        Self {
            profile,
            roots: Vec::new(),
            candidates: profile.files.parallel(OnceLock::from(Vec::new())),
        }
    }

    /// A sentence on the files read so far that were changed after the log, if there are any.
    pub fn note(&self) -> Option<String> {
        let read = self
            .candidates
            .iter()
            .filter_map(OnceLock::get)
            .flatten()
            .filter(|candidate| candidate.lines.get().is_some());
        let mut newer = read.filter(|candidate| candidate.is_newer);
        let first = newer.next()?.path.display();
        let others = if newer.next().is_some() { " and others" } else { "" };
        Some(format!(
            "{first}{others} changed after the log was written, so the text shown may not be what ran."
        ))
    }

    /// The text of the frame's own line.
    pub(crate) fn line(&self, frame: FrameId) -> Option<&str> {
        self.line_near(frame, self.profile.frames[frame].line?)
    }

    /// The text of any line of the frame's file.
    pub(crate) fn line_near(&self, frame: FrameId, line: u32) -> Option<&str> {
        let frame = &self.profile.frames[frame];
        let file = frame.file?;
        let function = frame.function.map(|name| self.profile.text(name));
        let candidates = self.candidates[file].get_or_init(|| self.find(file));
        let fitting =
            candidates.iter().find(|candidate| candidate.fits(function, frame.first_line))?;
        fitting.line(line)
    }

    fn find(&self, file: FileId) -> Vec<Candidate<'a>> {
        let logged = self.profile.text(self.profile.files[file].path);
        if self.kind_of(Path::new(logged)).is_none() {
            return Vec::new();
        }
        let is_name =
            |part: &&str| matches!(Path::new(part).components().next(), Some(Component::Normal(_)));
        let parts: Vec<&str> = logged.split(['/', '\\']).filter(is_name).collect();
        let tails = |folder: &PathBuf| -> Vec<PathBuf> {
            (parts.len().saturating_sub(LONGEST_TAIL)..parts.len())
                .map(|start| folder.join(parts[start..].join("/")))
                .collect()
        };
        let mut folders: Vec<&PathBuf> =
            self.profile.runs.iter().flat_map(|run| &run.folders).collect();
        folders.dedup();
        // Opening a network path would contact the host that the log names.
        let at_logged_path = (!logged.starts_with(r"\\") && !logged.starts_with("//"))
            .then(|| PathBuf::from(logged));
        let paths = self
            .roots
            .iter()
            .flat_map(tails)
            .chain(at_logged_path)
            .chain(folders.into_iter().flat_map(tails));
        let written = self.profile.runs.iter().filter_map(|run| run.written).max();
        let candidates = paths.filter_map(|path| {
            let is_logged = path.is_absolute() && path == Path::new(logged);
            // The extension must hold for what a link points to as well.
            let path = path.canonicalize().ok()?;
            let metadata = path.metadata().ok()?;
            let kind = self
                .kind_of(&path)
                .filter(|_| metadata.is_file() && metadata.len() <= MAX_FILE_SIZE)?;
            let is_newer = is_logged && written.is_some() && metadata.modified().ok() > written;
            Some(Candidate { path, kind, is_newer, lines: OnceLock::new() })
        });
        candidates.collect()
    }

    fn kind_of(&self, path: &Path) -> Option<&'a SourceKind> {
        self.profile
            .source_kinds
            .iter()
            .find(|kind| path.extension().is_some_and(|found| *found == *kind.extension))
    }
}

impl Candidate<'_> {
    fn line(&self, line: u32) -> Option<&str> {
        let Lines { text, ends } = self.lines.get_or_init(|| {
            let bytes = std::fs::read(&self.path).unwrap_or_default();
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            let ends = text.split_inclusive('\n').scan(0, |end, line| {
                *end += line.len() as u32;
                Some(*end)
            });
            Lines { ends: ends.collect(), text }
        });
        let index = (line as usize).checked_sub(1)?;
        let end = *ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| ends[before]);
        Some(text[start as usize..end as usize].trim_end())
    }

    /// A namesake, or a file edited since the run, would show the wrong line.
    fn fits(&self, function: Option<&str>, first_line: Option<u32>) -> bool {
        let is_identifier = |name: &&str| {
            name.chars().all(|character| character.is_alphanumeric() || character == '_')
        };
        match (function.filter(is_identifier), first_line) {
            (Some(name), Some(first)) if self.kind.names_function_at_first_line => {
                // A decorated function starts at its first decorator.
                self.line(first)
                    .is_some_and(|text| text.contains(name) || text.trim_start().starts_with('@'))
            }
            _ => true,
        }
    }
}
