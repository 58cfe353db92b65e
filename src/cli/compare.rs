//! The command that compares two runs.

use std::path::PathBuf;

use anyhow::Result;
use jitlens::{Diff, Problem, Profile, Sources};
use serde::Serialize;

use crate::args::DiffArgs;
use crate::commands::{Tripped, read};
use crate::flags::Format;
use crate::output::{Output, complain};

#[derive(Serialize)]
struct Verdict<'a> {
    #[serde(flatten)]
    diff: &'a Diff<'a>,
    regressions: Option<&'a [String]>,
}

pub(crate) fn run(args: &DiffArgs) -> Result<Tripped> {
    let open = |log: &PathBuf| read(std::slice::from_ref(log), &args.input, false);
    let profiles: [&Profile; 2] = [open(&args.before)?, open(&args.after)?];
    let filter = args.input.filter();
    let (before, after) = (profiles[0].select(&filter)?, profiles[1].select(&filter)?);
    let problems: Vec<Problem> =
        profiles.iter().flat_map(|profile| profile.problems()).cloned().collect();
    let (mut notes, mut later) = (before.notes(), after.notes());
    later.retain(|note| !notes.contains(note));
    notes.extend(later);
    let sources = profiles.map(|profile| Sources::new(profile, &args.input.source_roots));
    let mut output = Output { sources: &sources, args: &args.output, problems: &problems, notes };

    let (shape, options) = (&args.shape, args.weights.options());
    // Options that only a tree has ask for one.
    let is_tree = args.tree
        || shape.invert
        || shape.flat
        || shape.focus.is_some()
        || shape.min_share.is_some()
        || options.of.is_some()
        || options.track.is_some();

    let diff = (!is_tree || args.fail_over.is_some())
        .then(|| before.diff(&after, sources.each_ref()))
        .transpose()?;
    let regressions = args
        .fail_over
        .zip(diff.as_ref())
        .map(|(percent, diff)| diff.regressions(percent))
        .transpose()?;
    match diff.filter(|_| !is_tree) {
        Some(mut diff) => {
            diff.rows = output.sorted(diff.rows)?;
            output.print(
                diff.rows.iter(),
                Verdict { diff: &diff, regressions: regressions.as_deref() },
                |screen| {
                    screen.diff(&diff, output.limit(8));
                    regressions.as_ref().inspect(|regressions| screen.verdict(regressions));
                },
            )?;
        }
        None => crate::tree::print(before.tree_diff(&after, &options)?, shape, &mut output, true)?,
    }
    let regressions = regressions.unwrap_or_default();
    if is_tree || args.output.format != Format::Text {
        regressions.iter().for_each(|reason| complain(reason));
    }
    Ok(!regressions.is_empty() || (args.input.strict && !problems.is_empty()))
}
