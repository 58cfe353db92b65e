//! Source lines with their counts, and what the JIT did there.

use std::hash::Hash;

use serde::Serialize;

use super::tally::{Tally, share};
use super::{Measures, View};
use crate::Sources;
use crate::model::{Category, Count, FastMap, FastSet, FrameId, Location, LoopId};

/// One source line, or one whole function where the log has no lines.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LineRow<'a> {
    /// The line.
    pub location: Location<'a>,
    /// Its text, with its indentation.
    pub source: Option<&'a str>,
    /// Its events together, except that executions are those of its most executed bytecode.
    #[serde(flatten)]
    pub measures: Measures,
    /// Its work as a fraction of all work.
    pub work_share: Option<f64>,
    /// The guard and map check sites on it.
    pub guards: u64,
    /// The bridges that leave it.
    pub bridges: u64,
    /// How often those bridges were entered.
    pub failures: Option<u64>,
    /// The calls that it makes, hottest first.
    pub calls: Vec<Activity<'a>>,
    /// What it allocates, hottest first.
    pub allocations: Vec<Activity<'a>>,
    /// The aborts at it, by reason.
    pub aborts: Vec<Activity<'a>>,
    /// The debug labels on it.
    pub debug: Vec<Activity<'a>>,
}

/// A label on a line, and how often it ran or happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Activity<'a> {
    /// The label.
    pub label: &'a str,
    /// How often.
    pub executions: Option<u64>,
}

#[derive(Default)]
struct Line<'a> {
    tally: Tally,
    executions: Option<Count>,
    is_partly_counted: bool,
    guards: u64,
    bridges: u64,
    failures: Option<u64>,
    activities: Vec<(Category, Activity<'a>)>,
}

impl<'a> View<'a> {
    /// The frame that stands for all of a frame's line, or its function if it has no line.
    pub(super) fn line_of(&self, frame: FrameId) -> FrameId {
        let groups = self.profile.groups[frame];
        if self.profile.frames[frame].line.is_some() { groups.line } else { groups.function }
    }

    /// Source lines, hottest first.
    pub fn lines<'s>(&self, sources: &'s Sources) -> Vec<LineRow<'s>>
    where
        'a: 's,
    {
        self.lines_within(sources, |_| Some(())).into_iter().map(|(_, row)| row).collect()
    }

    /// The lines of each part that `part_of` puts an event's loop in, hottest first.
    pub(super) fn lines_within<'s, P>(
        &self,
        sources: &'s Sources,
        part_of: impl Fn(Option<LoopId>) -> Option<P> + Sync,
    ) -> Vec<(P, LineRow<'s>)>
    where
        'a: 's,
        P: Copy + Hash + Eq + Send,
    {
        let profile = self.profile;
        let mut lines: FastMap<(P, FrameId), Line> = FastMap::default();
        let groups = self.group(|event, stack| {
            if profile.runs[event.run].is_aside {
                return None;
            }
            let is_named = matches!(
                event.category,
                Category::Call | Category::Alloc | Category::Abort | Category::Debug
            );
            // Compilation is charged to a trace, not to the line at which that happens to start.
            let line = profile
                .top(stack)
                .filter(|_| event.category != Category::Compile || event.trace.is_none())?;
            Some((
                (part_of(profile.loop_of(event))?, self.line_of(line)),
                event.category,
                is_named.then_some(event.label),
            ))
        });
        for ((key, category, label), tally) in groups {
            let line = lines.entry(key).or_default();
            line.tally.merge(&tally);
            line.guards +=
                if matches!(category, Category::Guard | Category::Map) { tally.sites } else { 0 };
            let activity = label.map(|label| Activity {
                label: profile.text(label),
                executions: tally.measures().executions,
            });
            line.activities.extend(activity.map(|activity| (category, activity)));
        }
        for (bridge, guard) in
            profile.traces.entries().filter_map(|(id, trace)| Some((id, self.pick(trace.guard?)?)))
        {
            let key = part_of(profile.loop_of(guard.event))
                .zip(profile.top(guard.stack).map(|frame| self.line_of(frame)));
            if let Some(line) = key.and_then(|key| lines.get_mut(&key)) {
                line.bridges += 1;
                line.failures = line
                    .failures
                    .into_iter()
                    .chain(self.entries(bridge))
                    .reduce(u64::saturating_add);
            }
        }
        self.add_executions(&mut lines, part_of);
        let mut rows: Vec<_> = lines
            .into_iter()
            .map(|((part, frame), line)| (part, self.line_row(sources, frame, line)))
            .collect();
        rows.sort_by_cached_key(|(_, row)| row.measures.heat());
        rows
    }

    fn add_executions<P: Copy + Hash + Eq>(
        &self,
        lines: &mut FastMap<(P, FrameId), Line>,
        part_of: impl Fn(Option<LoopId>) -> Option<P>,
    ) {
        let profile = self.profile;
        let mut bytecodes: FastMap<(P, FrameId), (Option<Count>, bool)> = FastMap::default();
        for visit in &profile.visits {
            let frame = profile.stacks[visit.stack].frame;
            let is_moved =
                self.charges.as_ref().is_some_and(|charges| charges.ownership.is_library(frame));
            if !is_moved
                && self.matcher.accepts_loop(|| Some(profile.traces[visit.trace].owner))
                && self.matcher.accepts_place(profile, Some(visit.stack))
                && let Some(part) = part_of(Some(profile.traces[visit.trace].owner))
            {
                let (sum, is_partial) = bytecodes.entry((part, frame)).or_default();
                match self.known(profile.count(visit.count)) {
                    Some(count) => *sum = Some(sum.unwrap_or_default().plus(count)),
                    None => *is_partial = true,
                }
            }
        }
        // A line that compiled to nothing still ran, unless only certain events were asked for.
        let wants_all = !self.filter.selects_kinds() && !self.filter.has_window();
        let is_shared = |frame: FrameId| {
            profile.frames[frame]
                .opcode
                .is_some_and(|opcode| profile.shared_opcodes.contains(&opcode))
        };
        let line_key = |&(part, frame): &(P, FrameId)| (part, self.line_of(frame));
        let with_own: FastSet<_> =
            bytecodes.keys().filter(|&&(_, frame)| !is_shared(frame)).map(line_key).collect();
        bytecodes.retain(|key, _| !is_shared(key.1) || !with_own.contains(&line_key(key)));
        for (key, (count, is_partial)) in bytecodes {
            let key = line_key(&key);
            let Some(line) =
                (if wants_all { Some(lines.entry(key).or_default()) } else { lines.get_mut(&key) })
            else {
                continue;
            };
            line.is_partly_counted |= is_partial;
            if let Some(count) = count {
                let most = line.executions.unwrap_or_default();
                let (min, estimate, max) = (
                    most.min.max(count.min),
                    most.estimate.max(count.estimate),
                    most.max.max(count.max),
                );
                line.executions = Some(Count { min, estimate, max });
            }
        }
    }

    fn line_row<'s>(&self, sources: &'s Sources, frame: FrameId, mut line: Line<'a>) -> LineRow<'s>
    where
        'a: 's,
    {
        line.activities.sort_by_key(|(_, activity)| std::cmp::Reverse(activity.executions));
        let of = |wanted| {
            line.activities
                .iter()
                .filter(|&&(category, _)| category == wanted)
                .map(|&(_, it)| it)
                .collect()
        };
        let (events, count) = (line.tally.measures(), line.executions);
        let measures = Measures {
            executions: count.map(|count| count.estimate),
            executions_min: count.map(|count| count.min),
            executions_max: count.and_then(Count::upper_bound).filter(|_| !line.is_partly_counted),
            work: events.work.or(count.map(|_| 0)),
            ..events
        };
        let location = self.profile.location(frame);
        LineRow {
            location: Location { offset: None, column: None, ..location },
            source: location
                .line
                .or(location.first_line)
                .and_then(|line| sources.line_near(frame, line)),
            measures,
            work_share: share(measures.work, self.total_work()),
            guards: line.guards,
            bridges: line.bridges,
            failures: line.failures,
            calls: of(Category::Call),
            allocations: of(Category::Alloc),
            aborts: of(Category::Abort),
            debug: of(Category::Debug),
        }
    }
}
