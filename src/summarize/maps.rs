//! Map checks, transitions and allocations by site.

use serde::Serialize;

use super::attributes::Attributes;
use super::guards::Failures;
use super::{Measures, View};
use crate::model::{Category, Location, labels};
use crate::{Result, Sources};

/// The map events of one kind at one bytecode, in all traces.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MapRow<'a> {
    /// `check`, `transition` or `allocation`.
    pub label: &'a str,
    /// The site.
    pub location: Option<Location<'a>>,
    /// The text of its line.
    pub source: Option<&'a str>,
    /// The attribute, where the line shows which it is.
    pub attribute: Option<&'a str>,
    /// How often the site was reached. A check that is retried for another map counts once.
    #[serde(flatten)]
    pub measures: Measures,
    /// How many maps a check saw: at least one more than its longest chain of bridges.
    pub maps: Option<u64>,
    /// How many objects had each map along the busiest chain, in the order of the checks. The last
    /// includes those that matched none.
    pub traffic: Vec<u64>,
}

impl<'a> View<'a> {
    /// Map sites, hottest first.
    pub fn maps<'s>(&self, sources: &'s Sources) -> Result<Vec<MapRow<'s>>>
    where
        'a: 's,
    {
        self.require_code("maps")?;
        let (profile, chains) = (self.profile, self.chains());
        let sites = self.fold(|id, event| {
            let is_first = event.category == Category::Map && !chains.is_retry(id);
            is_first.then(|| self.pick(id)).flatten().map(|it| self.site(event, it.stack))
        });
        let (failing, attributes) = (self.failing_sites(), Attributes::new(profile));
        let rows = sites.iter().map(|(site @ &(_, label, frame), tally)| {
            let (label, failures) = (profile.text(label), failing.get(site));
            let longest = failures
                .into_iter()
                .flat_map(|failures| &failures.chains)
                .map(|(_, chain)| chain.len())
                .max();
            MapRow {
                label,
                location: frame.map(|frame| profile.location(frame)),
                source: frame.and_then(|frame| sources.line(frame)).map(str::trim),
                attribute: frame
                    .filter(|_| label != labels::MAP_ALLOCATION)
                    .and_then(|frame| attributes.at(profile, sources, frame)),
                measures: tally.measures(),
                // Checks with no place are not one site.
                maps: (label == labels::MAP_CHECK && frame.is_some())
                    .then(|| longest.unwrap_or(0) as u64 + 1),
                traffic: failures.and_then(|failures| self.traffic(failures)).unwrap_or_default(),
            }
        });
        let mut rows: Vec<MapRow> = rows.collect();
        rows.sort_by_cached_key(|row| row.measures.heat());
        Ok(rows)
    }

    /// What each hop keeps: what reaches it, less what goes on to the next.
    fn traffic(&self, failures: &Failures) -> Option<Vec<u64>> {
        let (head, chain) = self.busiest_chain(failures)?;
        let first = self.count(&self.profile.events[*head]).map(|count| count.estimate);
        let reaching = [first]
            .into_iter()
            .chain(chain.iter().map(|&bridge| self.entries(bridge)))
            .chain([Some(0)]);
        let reaching: Vec<u64> = reaching.collect::<Option<_>>()?;
        Some(reaching.windows(2).map(|pair| pair[0].saturating_sub(pair[1])).collect())
    }
}
