//! The folder of a recording. An earlier one is never overwritten.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::model::recording::{MANIFEST_FILE, Manifest, SAMPLES_FILE};
use crate::{Error, Result};

/// Makes the folder, and claims it with an empty manifest so that two recorders cannot share it.
pub(super) fn create(named: Option<&Path>) -> Result<PathBuf> {
    let claim = |folder: &Path| fs::File::create_new(folder.join(MANIFEST_FILE)).map(drop);
    let Some(folder) = named else {
        let attempts = (1u64..)
            .map(|number| PathBuf::from(format!("jitlens-{number}")))
            .map(|folder| (fs::create_dir(&folder), folder));
        let mut attempts = attempts.filter(|(made, _)| {
            !made.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
        });
        let (made, folder) =
            attempts.next().unwrap_or((Err(ErrorKind::AlreadyExists.into()), PathBuf::new()));
        return made
            .and_then(|()| claim(&folder))
            .map_err(|cause| Error::io(folder.display(), cause))
            .map(|()| folder);
    };
    for_logs(folder)?;
    let claimed = fs::create_dir_all(folder).and_then(|()| match folder.read_dir()?.next() {
        Some(_) => Err(io::Error::other(
            "this folder is not empty, and a recording never overwrites: name a new one",
        )),
        None => claim(folder),
    });
    claimed.map_err(|cause| Error::io(folder.display(), cause)).map(|()| folder.to_owned())
}

/// The folder as a VM's options can name it, whichever directory the program changes to.
pub(super) fn for_logs(folder: &Path) -> Result<String> {
    let absolute = std::path::absolute(folder).and_then(|path| {
        let text = path.into_os_string().into_string().ok().filter(|text| !text.contains('%'));
        text.ok_or(io::Error::other(
            "a VM cannot log to a path that holds % or is not UTF-8: name another with -o",
        ))
    });
    absolute.map_err(|cause| Error::io(folder.display(), cause))
}

/// Removes what was made for a command that never started.
pub(super) fn discard(folder: &Path) {
    for file in [MANIFEST_FILE, SAMPLES_FILE] {
        _ = fs::remove_file(folder.join(file));
    }
    _ = fs::remove_dir(folder);
}

pub(super) fn save(folder: &Path, manifest: &Manifest) -> io::Result<()> {
    let partial = folder.join(".manifest.partial");
    fs::write(&partial, serde_json::to_string_pretty(manifest)? + "\n")?;
    fs::rename(partial, folder.join(MANIFEST_FILE))
}

pub(super) fn has_log(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| ![MANIFEST_FILE, SAMPLES_FILE].iter().any(|own| entry.file_name() == *own))
}
