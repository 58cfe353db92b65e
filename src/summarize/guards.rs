//! Guard sites that fail.

use serde::Serialize;

use super::tally::share;
use super::{Measures, View};
use crate::model::{
    Category, Event, EventId, EventKind, FastMap, FastSet, FrameId, Location, LoopId, StackId,
    Text, TraceId,
};
use crate::{Result, Sources};

/// The guards of one class at one bytecode, in all traces.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GuardRow<'a> {
    /// The guard's class.
    pub label: &'a str,
    /// `map` for a map check, else `guard`.
    pub category: Category,
    /// The site.
    pub location: Option<Location<'a>>,
    /// The text of its line.
    pub source: Option<&'a str>,
    /// How often its guards ran, retries in bridges included.
    #[serde(flatten)]
    pub measures: Measures,
    /// A lower bound: failures that reached no bridge are not logged.
    pub failures: Option<u64>,
    /// How often the site's first test fails, as a fraction. Retries are left out of both sides.
    pub failure_rate: Option<f64>,
    /// How many bridges leave its guards.
    pub bridges: Option<u64>,
    /// The loops that it fails in.
    pub loops: Vec<&'a str>,
    /// Its busiest chain of bridges.
    pub chain: Vec<Hop>,
}

/// One bridge of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hop {
    /// The bridge's line in the log.
    pub line: u32,
    /// How often it was entered.
    pub entries: Option<u64>,
}

/// A class of guard at a bytecode.
pub(super) type Site = (Category, Text, Option<FrameId>);

#[derive(Default)]
pub(super) struct Failures {
    pub(super) count: Option<u64>,
    pub(super) bridges: u64,
    /// The guard at the head of each chain, and the chain.
    pub(super) chains: Vec<(EventId, Vec<TraceId>)>,
    loops: FastSet<LoopId>,
}

impl<'a> View<'a> {
    pub(super) fn site(&self, event: &Event, stack: Option<StackId>) -> Site {
        (event.category, event.label, self.profile.top(stack))
    }

    pub(super) fn entries(&self, trace: TraceId) -> Option<u64> {
        self.known(self.profile.traces[trace].entries).map(|count| count.estimate)
    }

    /// The selected sites with a bridge or a logged failure.
    pub(super) fn failing_sites(&self) -> FastMap<Site, Failures> {
        let (profile, chains) = (self.profile, self.chains());
        let mut sites: FastMap<Site, Failures> = FastMap::default();
        let bridged = profile
            .traces
            .entries()
            .filter_map(|(id, trace)| Some((trace.guard?, self.entries(id), 1)));
        let is_failure = |event: &Event| {
            event.category == Category::Guard && event.kind == EventKind::Occurrence
        };
        let logged = profile
            .events
            .entries()
            .filter(|(_, event)| is_failure(event))
            .map(|(id, _)| (id, Some(1), 0));
        for (guard, count, bridges) in bridged.chain(logged) {
            let Some(guard) = self.pick(guard) else { continue };
            let site = sites.entry(self.site(guard.event, guard.stack)).or_default();
            site.count =
                count.map(|count| count.saturating_add(site.count.unwrap_or(0))).or(site.count);
            site.bridges += bridges;
            site.loops.extend(profile.loop_of(guard.event));
        }
        for head in chains.heads().filter_map(|head| self.pick(head)) {
            sites[&self.site(head.event, head.stack)]
                .chains
                .push((head.id, chains.follow(profile, head.id)));
        }
        sites
    }

    pub(super) fn busiest_chain<'b>(
        &self,
        failures: &'b Failures,
    ) -> Option<&'b (EventId, Vec<TraceId>)> {
        let traffic = |chain: &[TraceId]| {
            chain.iter().filter_map(|&bridge| self.entries(bridge)).fold(0, u64::saturating_add)
        };
        failures.chains.iter().max_by_key(|(_, chain)| (traffic(chain), chain.len()))
    }

    /// The guard sites that fail, by failures.
    pub fn guards<'s>(&self, sources: &'s Sources) -> Result<Vec<GuardRow<'s>>>
    where
        'a: 's,
    {
        self.require_code("guards")?;
        let (profile, chains, sites) = (self.profile, self.chains(), self.failing_sites());
        let tallies = self.fold(|id, event| {
            let guard = self.pick(id).filter(|_| {
                event.is_site() && matches!(event.category, Category::Guard | Category::Map)
            })?;
            Some((sites.get_index_of(&self.site(event, guard.stack))?, chains.is_retry(id)))
        });
        let has_bridges = profile.runs.iter().any(|run| run.holds.bridges);
        let rows =
            sites.iter().enumerate().map(|(index, (&(category, label, frame), failures))| {
                let [first_tests, mut all] = [false, true]
                    .map(|is_retry| tallies.get(&(index, is_retry)).copied().unwrap_or_default());
                all.merge(&first_tests);
                let first_bridges =
                    failures.chains.iter().flat_map(|&(head, _)| chains.bridges(head));
                let first_failures = first_bridges
                    .filter_map(|&bridge| self.entries(bridge))
                    .reduce(u64::saturating_add);
                let chain = self.busiest_chain(failures).into_iter().flat_map(|(_, chain)| chain);
                GuardRow {
                    label: profile.text(label),
                    category,
                    location: frame.map(|frame| profile.location(frame)),
                    source: frame.and_then(|frame| sources.line(frame)).map(str::trim),
                    measures: all.measures(),
                    failures: failures.count,
                    failure_rate: share(first_failures, first_tests.measures().executions)
                        .map(|rate| rate.min(1.0)),
                    bridges: has_bridges.then_some(failures.bridges),
                    loops: failures
                        .loops
                        .iter()
                        .map(|&owner| profile.loop_names[owner].as_str())
                        .collect(),
                    chain: chain
                        .map(|&bridge| Hop {
                            line: profile.traces[bridge].line,
                            entries: self.entries(bridge),
                        })
                        .collect(),
                }
            });
        let mut rows: Vec<GuardRow> = rows.collect();
        rows.sort_by_key(|row| std::cmp::Reverse((row.failures, row.bridges)));
        Ok(rows)
    }
}
