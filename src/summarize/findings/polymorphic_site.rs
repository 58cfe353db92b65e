//! One site tests for many maps, classes or values in turn.

use super::Kind;
use super::draft::{Context, Cost, Draft, grouped_by, ranked, severity, sum};
use crate::model::EventId;
use crate::model::figures::count;

/// Up to this many variants, a chain costs less than most alternatives to it.
const HARMLESS_VARIANTS: usize = 6;
/// A failed guard is a mispredicted jump, and its bridge repeats the ops since its resume point.
const OPS_PER_HOP: f64 = 20.0;
const SHARE_OF_WORK: [f64; 3] = [0.02, 0.05, 1.0];
const FEWEST_HOPS: u64 = 100_000;

struct Site {
    guard: EventId,
    variants: usize,
    /// Failed guards that led to a bridge.
    hops: u64,
}

pub(super) fn find(context: &Context) -> Vec<Draft> {
    let profile = context.view.profile;
    let sites = context.view.failing_sites().into_values().filter_map(|failures| {
        let (guard, chain) = failures.chains.iter().max_by_key(|(_, chain)| chain.len())?;
        let site = Site { guard: *guard, variants: chain.len() + 1, hops: failures.count? };
        (site.variants > HARMLESS_VARIANTS && !profile.events[site.guard].is_noise).then_some(site)
    });
    // The same objects usually pass many lines of one file, and several sorts of guard.
    let file = |site: &Site| context.line(site.guard).and_then(|line| profile.frames[line].file);
    let causes = grouped_by(sites, file);
    causes.values().filter_map(|sites| draft(context, sites)).collect()
}

fn draft(context: &Context, sites: &[Site]) -> Option<Draft> {
    let lines = ranked(sites.iter().map(|site| (context.line(site.guard), site.hops)));
    let on_worst_line = sites
        .iter()
        .filter(|site| context.line(site.guard) == lines.first().map(|&(line, _)| line));
    let worst = on_worst_line.max_by_key(|site| site.hops)?;
    let hops = sum(sites.iter().map(|site| site.hops));
    let cost = hops as f64 * OPS_PER_HOP;
    let severity =
        severity(context.share_of_work(cost), SHARE_OF_WORK).filter(|_| hops >= FEWEST_HOPS)?;
    let label = context.label(worst.guard);
    let what =
        context.words(worst.guard).meaning(&format!("variants of {label}")).unwrap_or("variants");
    let message =
        format!("At least {} {what} meet here, and are tested one after another", worst.variants);
    Some(Draft {
        lines,
        details: vec![format!(
            "Those tests fail {} times. The log shows where the values are used, not where they are made.",
            count(hops)
        )],
        evidence: vec![("variants", worst.variants as f64), ("failures", hops as f64)],
        topic: label.to_owned(),
        ..Draft::new(Kind::PolymorphicSite, severity, worst.guard, message, Cost::Ops(cost))
    })
}
