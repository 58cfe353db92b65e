//! The folder of a recording. An earlier one is never overwritten.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::model::FastMap;
use crate::model::recording::{MANIFEST_FILE, Manifest, SAMPLES_FILE, pid_of_log};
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
    _ = fs::remove_file(folder.join(MANIFEST_FILE));
    _ = fs::remove_dir(folder);
}

/// A VM opens a forked child's log only when it has something to say. A child that just ran its
/// parent's code gets an empty one, so that its samples have a run to belong to.
pub(super) fn add_silent_forks(folder: &Path, manifest: &Manifest) -> io::Result<()> {
    let mut logs = FastMap::default();
    for entry in folder.read_dir()? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        logs.extend(pid_of_log(&name).map(|pid| (pid, name)));
    }
    for life in manifest.processes.iter().filter(|life| !life.exec) {
        let name = life.parent.filter(|_| !logs.contains_key(&life.pid)).and_then(|parent| {
            Some(logs.get(&parent)?.replacen(&parent.to_string(), &life.pid.to_string(), 1))
        });
        if let Some(name) = name {
            fs::File::options().append(true).create(true).open(folder.join(&name))?;
            logs.insert(life.pid, name);
        }
    }
    Ok(())
}

pub(super) fn has_log(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| {
        ![MANIFEST_FILE, SAMPLES_FILE].iter().any(|own| entry.file_name() == *own)
            && entry.metadata().is_ok_and(|file| file.len() > 0)
    })
}
