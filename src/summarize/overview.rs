//! Every answer at once, for a page that has no one to ask later.

use super::{
    CallTree, EventRow, Key, LineRow, LoopDetail, MapRow, Of, Report, Timeline, TreeOptions, View,
};
use crate::{Problem, Sources};

/// All that the HTML report shows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Overview<'a> {
    /// The first screen.
    pub report: Report<'a>,
    /// The run's course, finer than in the report.
    pub timeline: Option<Timeline>,
    /// Each loop, hottest first. Only the hottest traces have their ops.
    pub loops: Vec<LoopDetail<'a>>,
    /// Events by label.
    pub events: Vec<EventRow<'a>>,
    /// Map sites.
    pub maps: Vec<MapRow<'a>>,
    /// Source lines over all loops.
    pub lines: Vec<LineRow<'a>>,
    /// The trees of time and of work, where the logs have them.
    pub trees: Vec<CallTree<'a>>,
    /// What the logs lack, and what was left out.
    pub notes: Vec<String>,
    /// What is wrong with the logs.
    pub problems: &'a [Problem],
}

const TIMELINE_PERIODS: usize = 160;

impl<'a> View<'a> {
    /// Everything, with the ops of the hottest traces up to `max_ops`.
    pub fn overview<'s>(&self, sources: &'s Sources, max_ops: usize) -> Overview<'s>
    where
        'a: 's,
    {
        let tree = |of| {
            self.stacks(&TreeOptions { of: Some(of), ..TreeOptions::default() })
                .ok()
                .map(|stacks| stacks.call_tree())
        };
        let rest = || {
            let trees: Vec<CallTree> =
                Of::ALL.into_iter().filter_map(tree).filter(|tree| tree.total() > 0.0).collect();
            (
                self.report(sources),
                self.events(&[Key::Label]),
                self.maps(sources).unwrap_or_default(),
                self.lines(sources),
                trees,
            )
        };
        let ((loops, without_ops), (report, events, maps, lines, trees)) =
            rayon::join(|| self.loop_details(sources, max_ops), rest);
        let mut notes = self.notes();
        notes.extend(sources.note());
        notes.extend(trees.iter().flat_map(|tree| tree.notes().iter().cloned()));
        if without_ops > 0 {
            let count = crate::model::figures::grouped(without_ops as u64);
            notes.push(format!("The ops of the {count} coldest traces are left out. Export with --loop ID, or run `jitlens show --loop ID --ops`, to get them."));
        }
        Overview {
            report,
            timeline: self.timeline(TIMELINE_PERIODS),
            loops,
            events,
            maps,
            lines,
            trees,
            notes,
            problems: &self.profile.problems,
        }
    }
}
