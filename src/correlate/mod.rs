//! Joins what the parsers read into the model's VM-neutral tables.

mod places;
mod pypy;

use crate::Result;
use crate::grammar::Grammar;
use crate::model::Profile;
use crate::parse::Log;

/// All logs come at once, since a forked child counts its parent's traces.
pub(crate) fn correlate(logs: Vec<Log>, grammars: &[Grammar]) -> Result<Profile> {
    let mut profile = Profile::default();
    let pypy_logs = logs.into_iter().map(|Log::PyPy(log)| log).collect();
    pypy::correlate(&mut profile, pypy_logs, &Grammar::for_format("pypy", grammars)?);
    profile.complete();
    Ok(profile)
}
