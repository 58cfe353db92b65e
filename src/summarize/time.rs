//! Where a run's time went, in all and over its course.

use serde::Serialize;

use super::View;
use crate::model::{Category, Event, EventId, Interval, RunId, SampleKind, Unit, labels};

/// The whole run in parts that add up. Parts that the log does not time are `None`, and in `other`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TimeSplit {
    /// The unit of every figure here.
    pub unit: Unit,
    /// From the first marker to the last, summed over runs.
    pub total: f64,
    /// Wall time spent compiling, with `logging` and `aborted`.
    pub compile: Option<f64>,
    /// The part of `compile` that went into writing the log.
    pub logging: Option<f64>,
    /// The part of `compile` that went into aborted attempts.
    pub aborted: Option<f64>,
    /// Wall time spent collecting garbage.
    pub gc: Option<f64>,
    /// The longest single collection.
    pub longest_pause: Option<f64>,
    /// Sampled CPU time in compiled code.
    pub compiled_code: Option<f64>,
    /// Sampled CPU time under the calls that compiled code makes.
    pub helpers: Option<f64>,
    /// How many samples there are outside compilation and GC.
    pub samples: Option<u64>,
    /// Whether `compile` and `gc` are sampled CPU time too, rather than wall time.
    pub all_sampled: bool,
    /// How many samples the kernel had to drop.
    pub lost_samples: Option<u64>,
    /// The rest: the interpreter, the kernel and waiting.
    pub other: f64,
}

/// Compilation, collections, aborts and invalidations over the course of the longest run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// The run's number, from 1.
    pub run: usize,
    /// The unit of `start`, `step` and `settled_after`.
    pub unit: Unit,
    /// When the first period starts.
    pub start: f64,
    /// The length of each period.
    pub step: f64,
    /// The periods in order.
    pub periods: Vec<Period>,
    /// The end of the last period that spent a tenth or more compiling, unless that is the last of all.
    pub settled_after: Option<f64>,
}

/// One stretch of a [`Timeline`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Period {
    /// The fraction of it spent compiling.
    pub compile: f64,
    /// The fraction of it spent collecting garbage.
    pub gc: f64,
    /// The aborts that began in it.
    pub aborts: u64,
    /// The invalidations in it.
    pub invalidations: u64,
}

/// A period that compiles for this fraction of its time is still warming up.
pub(super) const WARMING_UP: f64 = 0.1;

impl View<'_> {
    /// The unit in which runs are timed: the best one that any of them has.
    pub(super) fn time_unit(&self) -> Option<Unit> {
        self.profile.runs.iter().filter_map(|run| run.unit).min()
    }

    /// The runs that have a clock in the view's unit, each with its stretch within the window.
    pub(super) fn timed_runs(&self) -> impl Iterator<Item = (RunId, Interval)> {
        let unit = self.time_unit();
        let runs =
            self.profile.runs.entries().filter(move |(_, run)| run.unit == unit && !run.is_aside);
        runs.filter_map(|(id, run)| Some((id, self.timing.stretch(run)?)))
    }

    /// The time of the whole runs, or of the window. No other filter applies.
    pub fn time_split(&self) -> Option<TimeSplit> {
        let (profile, unit) = (self.profile, self.time_unit()?);
        let runs =
            || self.timed_runs().map(|(id, _)| &profile.runs[id]).filter(|run| run.holds.code);
        runs().next()?;
        let logging_label = profile.texts.find(labels::LOGGING);
        let [mut compile, mut logging, mut aborted, mut gc, mut longest_pause] = [0.0f64; 5];
        for span in profile.spans.iter() {
            let event = &profile.events[span.event];
            let own = self
                .timing
                .own(span.event)
                .filter(|_| {
                    profile.runs[event.run].unit == Some(unit) && profile.runs[event.run].holds.code
                })
                .unwrap_or(0) as f64;
            match event.category {
                Category::Compile if Some(event.label) == logging_label => logging += own,
                Category::Compile => compile += own,
                Category::Abort => aborted += own,
                Category::Gc => (gc, longest_pause) = (gc + own, longest_pause.max(own)),
                _ => {}
            }
        }
        let (has_compile, has_gc) =
            (runs().any(|run| run.holds.compile_time), runs().any(|run| run.holds.gc_time));
        let compile = has_compile.then_some(compile + logging + aborted);
        let gc = has_gc.then_some(gc);
        let sampled = || {
            profile.samples.iter().filter_map(|sample| {
                Some((sample.kind, self.timing.weight(profile, sample)? as f64))
            })
        };
        let is_sampled = unit == Unit::Seconds && runs().any(|run| run.sampling.is_some());
        let [compiled_code, helpers] = [SampleKind::Code, SampleKind::Helper].map(|wanted| {
            is_sampled.then(|| {
                sampled()
                    .filter(|&(kind, _)| kind == wanted)
                    .fold(0.0, |sum, (_, weight)| sum + weight)
            })
        });
        let accounted: f64 = [compile, gc, compiled_code, helpers].into_iter().flatten().sum();
        let total = self
            .timed_runs()
            .filter(|&(id, _)| profile.runs[id].holds.code)
            .map(|(_, stretch)| (stretch.end - stretch.start) as f64)
            .sum::<f64>()
            .max(accounted);
        let value = |weight: f64| unit.value(weight);
        Some(TimeSplit {
            unit,
            total: value(total),
            compile: compile.map(value),
            logging: compile.map(|_| value(logging)),
            aborted: compile.map(|_| value(aborted)),
            gc: gc.map(value),
            longest_pause: gc.map(|_| value(longest_pause)),
            compiled_code: compiled_code.map(value),
            helpers: helpers.map(value),
            samples: is_sampled.then(|| sampled().count() as u64),
            all_sampled: runs().all(|run| run.holds.sampled_sections),
            lost_samples: profile.lost_samples,
            other: value(total - accounted),
        })
    }

    /// The longest run, or its part within the window, in `periods` equal parts.
    pub fn timeline(&self, periods: usize) -> Option<Timeline> {
        let (profile, unit) = (self.profile, self.time_unit()?);
        let runs = self
            .timed_runs()
            .filter(|&(id, stretch)| profile.runs[id].holds.code && stretch.end > stretch.start);
        let (run, stretch) =
            runs.min_by_key(|(_, stretch)| std::cmp::Reverse(stretch.end - stretch.start))?;
        let step = (stretch.end - stretch.start) as f64 / periods.max(1) as f64;
        let position = |time: u64| time.saturating_sub(stretch.start) as f64 / step;
        let category = |event: EventId| {
            Some(&profile.events[event])
                .filter(|event| event.run == run)
                .map(|event| event.category)
        };
        let logging = profile.texts.find(labels::LOGGING);
        let is_exit_logging = |event: &Event| Some(event.label) == logging && event.stack.is_none();
        let mut periods = vec![Period::default(); periods.max(1)];
        for slice in profile.slices.iter().filter_map(|slice| self.timing.clip(profile, slice)) {
            let is_gc = match category(slice.event) {
                // The counters and the summary are written at exit, long after the JIT has settled.
                Some(Category::Compile) if is_exit_logging(&profile.events[slice.event]) => {
                    continue;
                }
                Some(Category::Compile | Category::Abort) => false,
                Some(Category::Gc) => true,
                _ => continue,
            };
            let (from, to) =
                (position(slice.start), position(slice.start.saturating_add(slice.weight)));
            for (index, period) in
                periods.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize)
            {
                let overlap = to.min(index as f64 + 1.0) - from.max(index as f64);
                *(if is_gc { &mut period.gc } else { &mut period.compile }) += overlap;
            }
        }
        for span in profile.spans.iter().filter(|span| self.timing.includes(span.event)) {
            let last = periods.len() - 1;
            let Some(period) =
                span.interval.map(|it| &mut periods[(position(it.start) as usize).min(last)])
            else {
                continue;
            };
            period.aborts += u64::from(category(span.event) == Some(Category::Abort));
            period.invalidations += u64::from(category(span.event) == Some(Category::Invalidation));
        }
        let warming = periods
            .iter()
            .rposition(|period| period.compile >= WARMING_UP)
            .map_or(0, |last| last + 1);
        let is_settled = warming < periods.len() && profile.runs[run].holds.compile_time;
        Some(Timeline {
            run: profile.runs[run].number,
            unit,
            start: unit.value(stretch.start as f64),
            step: unit.value(step),
            settled_after: is_settled
                .then(|| unit.value(stretch.start as f64 + warming as f64 * step)),
            periods,
        })
    }
}
