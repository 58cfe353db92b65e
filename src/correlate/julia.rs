//! Gives a Julia profile's misattributed frames back to their functions.
//!
//! Where Julia loses a chain of inlined calls, it prints the outer function's signature with the
//! file and line of the innermost callee.

use super::outline;
use crate::grammar::Grammar;
use crate::model::{Category, FastMap, FastSet, Misattribution, Profile};
use crate::parse::outline::{Outline, Subject, Track, Weight};

pub(super) fn correlate(profile: &mut Profile, mut log: Outline, grammar: &Grammar) {
    let repairs = log.tracks.first_mut().map(|track| repair(track, &mut log.notes));
    let events = outline::correlate(profile, log, grammar);
    profile.misattributions.extend(repairs.into_iter().flatten().map(|repair| Misattribution {
        function: events[repair.entry as usize],
        printed: events[repair.entry as usize + 1],
        samples: repair.samples,
    }));
}

/// The entry made for a function in its own file. The next one has the place that was printed.
struct Repair {
    entry: u32,
    samples: u64,
}

/// What speaks for one file as a function's own.
#[derive(Default)]
struct Claim<'a> {
    path: &'a str,
    /// Some row there has an inlined callee, so its chain is intact.
    has_inlined: bool,
    lines: FastSet<u32>,
}

/// The signature and the file's name, where neither is cut. A bare name can be many methods.
fn method_and_file(subject: &Subject) -> Option<(&str, &str)> {
    let file = subject.file.as_ref()?.rsplit(['/', '\\']).next()?;
    let is_method = subject.category == Category::Frame && subject.name.ends_with(')');
    (is_method && !file.starts_with("...") && !file.starts_with('…'))
        .then_some((&subject.name, file))
}

/// By subject: the file that it belongs in, if it was printed in another.
fn homes(track: &Track, notes: &mut Vec<String>) -> Vec<Option<String>> {
    let mut has_inlined = vec![false; track.subjects.len()];
    for entry in &track.entries {
        if let Some(parent) = entry.parent {
            let name = &track.subjects[entry.subject as usize].name;
            let is_bare = !name.contains(['(', '…']) && !name.ends_with("...");
            has_inlined[track.entries[parent as usize].subject as usize] |= is_bare;
        }
    }
    let mut claims: FastMap<&str, FastMap<&str, Claim>> = FastMap::default();
    for (subject, has_inlined) in track.subjects.iter().zip(has_inlined) {
        if let (Some((method, file)), Some(path), Some(line)) =
            (method_and_file(subject), &subject.file, subject.line)
        {
            let claim = claims
                .entry(method)
                .or_default()
                .entry(file)
                .or_insert_with(|| Claim { path, ..Claim::default() });
            claim.has_inlined |= has_inlined;
            claim.lines.insert(line);
        }
    }
    // Samples say nothing here: the wrong row can be the largest.
    let rank = |claim: &Claim| (claim.has_inlined, claim.lines.len());
    claims.values_mut().for_each(|files| files.sort_by(|_, a, _, b| rank(b).cmp(&rank(a))));
    let is_tied =
        |files: &FastMap<&str, Claim>| files.len() > 1 && rank(&files[0]) == rank(&files[1]);
    let tied: Vec<_> = claims.iter().filter(|(_, files)| is_tied(files)).collect();
    if let Some((method, files)) = tied.first() {
        let others = if tied.len() > 1 {
            format!(" The same goes for {} more.", tied.len() - 1)
        } else {
            String::new()
        };
        notes.push(format!(
            "{method} is listed in both {} and {}. The profile does not show which is its own file, so nothing was moved.{others}",
            files[0].path, files[1].path
        ));
    }
    let home = |subject| {
        let (method, file) = method_and_file(subject)?;
        let (&home, claim) = claims.get(method).filter(|files| !is_tied(files))?.first()?;
        (home != file).then(|| claim.path.to_owned())
    };
    track.subjects.iter().map(home).collect()
}

/// Puts each misattributed row below a new one for its function, whose line is unknown.
fn repair(track: &mut Track, notes: &mut Vec<String>) -> Vec<Repair> {
    // A flat profile has no callees to show which rows are intact.
    let own = track
        .entries
        .iter()
        .map(|entry| if let Weight::Own(own) = entry.weight { Some(own) } else { None });
    let Some(mut totals) = own.collect::<Option<Vec<u64>>>() else { return Vec::new() };
    let homes = homes(track, notes);
    if homes.iter().all(Option::is_none) {
        return Vec::new();
    }
    for (index, entry) in track.entries.iter().enumerate().rev() {
        if let Some(parent) = entry.parent {
            totals[parent as usize] = totals[parent as usize].saturating_add(totals[index]);
        }
    }
    let mut repaired = Track { name: track.name.take(), ..Track::new(track.unit) };
    let (mut moved, mut repairs) = (Vec::with_capacity(totals.len()), Vec::new());
    for (entry, samples) in track.entries.iter().zip(totals) {
        let mut parent = entry.parent.map(|parent| moved[parent as usize]);
        let mut subject = track.subjects[entry.subject as usize].clone();
        if let Some(home) = &homes[entry.subject as usize] {
            let inlined = format!("inlined into {}", subject.name);
            let name = std::mem::replace(&mut subject.name, inlined);
            let function =
                Subject { file: Some(home.clone()), ..Subject::named(Category::Frame, name) };
            let entry = repaired.push(parent, function, entry.line, Weight::Own(0));
            repairs.push(Repair { entry, samples });
            parent = Some(entry);
        }
        moved.push(repaired.push(parent, subject, entry.line, entry.weight));
    }
    *track = repaired;
    repairs
}
