//! Checks based on the usage history.

use skillc_core::item::ItemIndex;
use std::collections::{BTreeSet, HashMap};

use skillc_core::Compilation;
use skillc_core::finding::{Finding, Level};
use skillc_core::finding_code::FindingCode;
use skillc_core::resolve::TextGroup;
use skillc_harness::usage::{Session, UnixTime, Usage};
use skillc_harness::{Listing, TokenRatio};
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_number};

use super::listing_checks::iter_stubs;
use super::ranking::build_ranked_finding;
use super::skills::Skill;
use crate::references;
use crate::sessions::select_sessions;

const SECONDS_PER_DAY: UnixTime = 24 * 60 * 60;
/// Sessions older than this are not representative of current usage.
const RECENT_PERIOD: UnixTime = 60 * SECONDS_PER_DAY;
/// Fewer uses are not significant.
const MIN_USES: usize = 3;
/// The minimum number of conversations, and the minimum period, since a skill's last modification
/// before it is reported as unused.
const UNUSED_THRESHOLD: (usize, UnixTime) = (30, 14 * SECONDS_PER_DAY);
/// The price of an uncached token divided by that of a cached one.
const CACHE_DISCOUNT: usize = 10;
const MAX_INLINE_TOKENS: usize = 600;
/// Inlining is suggested for a skill used in 80% of at least this many conversations.
const MIN_SESSIONS_FOR_INLINE: usize = 10;

pub(super) struct UsageHistory<'a> {
    compilation: &'a Compilation,
    listings: &'a [Listing],
    skills: &'a [Skill<'a>],
    /// Oldest first.
    sessions: Vec<&'a Session>,
    recent_sessions: Vec<&'a Session>,
    /// Maps each skill name to the recent sessions that used it.
    sessions_by_skill: HashMap<&'a str, Vec<&'a Session>>,
}

impl<'a> UsageHistory<'a> {
    pub fn new(
        compilation: &'a Compilation,
        listings: &'a [Listing],
        skills: &'a [Skill<'a>],
        usage: &'a Usage,
        now: UnixTime,
    ) -> Self {
        let sessions = select_sessions(&compilation.workspace, usage, &compilation.before);
        let recent_sessions: Vec<_> =
            sessions.iter().copied().filter(|s| s.start_time + RECENT_PERIOD >= now).collect();
        let mut sessions_by_skill = HashMap::<_, Vec<_>>::new();
        for &session in &recent_sessions {
            for name in session.events.iter().map(|event| &*event.skill).collect::<BTreeSet<_>>() {
                sessions_by_skill.entry(name).or_default().push(session);
            }
        }
        Self { compilation, listings, skills, sessions, recent_sessions, sessions_by_skill }
    }

    pub fn check_unused_skills(&self) -> Option<Finding> {
        let used_names: BTreeSet<&str> =
            self.sessions.iter().flat_map(|s| &s.events).map(|e| &*e.skill).collect();
        let items = &self.compilation.inventory.items;
        let graph = references::build_reference_graph(&self.compilation.resolution).into_iter();
        let referenced_items: BTreeSet<ItemIndex> = graph
            .filter(|reference| used_names.contains(&*items[reference.from].id.name))
            .map(|reference| reference.to)
            .collect();
        let index_listing = |listing: &'a Listing| {
            let sessions =
                self.sessions.iter().filter(|session| session.harness == listing.harness.id);
            let entries = listing.entries.iter().filter_map(|entry| {
                let tokens = listing.ratio.estimate_tokens(entry.full_chars);
                Some((entry.path.parent()?.file_name()?, (&*entry.name, tokens)))
            });
            (
                sessions.map(|session| session.start_time).collect::<Vec<_>>(),
                entries.collect::<HashMap<_, _>>(),
            )
        };
        let harnesses: Vec<_> = self.listings.iter().map(index_listing).collect();
        let check_skill = |skill: &Skill| {
            let modified_time =
                UnixTime::try_from(skill.copy.document.read_stat()?.mtime_nanos / 1_000_000_000)
                    .ok()?;
            let (mut session_count, mut latest_time, mut cost) = (0, modified_time, 0);
            for (start_times, entries) in
                harnesses.iter().filter(|(start_times, _)| !start_times.is_empty())
            {
                let Some(&(listed_name, tokens)) = entries.get(skill.name) else { continue };
                if used_names.contains(listed_name) {
                    return None;
                }
                session_count +=
                    start_times.len() - start_times.partition_point(|&start| start < modified_time);
                (latest_time, cost) = (latest_time.max(*start_times.last()?), cost.max(tokens));
            }
            let since = modified_time.max(self.sessions.first()?.start_time);
            (session_count >= UNUSED_THRESHOLD.0 && latest_time >= since + UNUSED_THRESHOLD.1).then(
                || {
                    let session_count = format_count(session_count, "conversation");
                    (
                        cost,
                        format!(
                            "{}: {} in every request, unused in {session_count}",
                            skill.name,
                            format_count(cost, "token")
                        ),
                    )
                },
            )
        };
        let unused = self.skills.iter().filter(|skill| {
            skill.decision.mode == Mode::Resident
                && !used_names.contains(skill.name)
                && !referenced_items.contains(&skill.item_index)
        });
        build_ranked_finding(
            (Level::Note, FindingCode::NeverUsed),
            unused.filter_map(check_skill),
            |n| format!("{} listed in full and never used", format_count(n, "skill")),
            "put them in a lazy group, or `skillc remove NAME`, which keeps a backup",
        )
    }

    pub fn check_lazy_cost(&self) -> Option<Finding> {
        let request_count: usize =
            self.recent_sessions.iter().map(|session| session.request_count).sum();
        let check_skill = |skill: &Skill| {
            // Only a use through a stub costs the extra round trip.
            let containing_stubs: Vec<&TextGroup> = iter_stubs(self.compilation)
                .filter(|stub| stub.members.binary_search(&skill.item_index).is_ok())
                .collect();
            let is_via_stub = |session: &&&Session| {
                session
                    .events
                    .iter()
                    .any(|event| containing_stubs.iter().any(|stub| stub.name == event.skill))
            };
            let round_trips = self.sessions_by_skill.get(skill.name)?.iter().filter(is_via_stub);
            let round_trips: Vec<usize> =
                round_trips.filter_map(|s| usize::try_from(s.request_tokens?).ok()).collect();
            let mean_tokens = round_trips
                .iter()
                .fold(0_usize, |sum, &tokens| sum.saturating_add(tokens))
                .checked_div(round_trips.len())?;
            let entry_size =
                skill.name.len() + skill.copy.content.frontmatter.description.chars().count();
            let entry_size = TokenRatio::CONSERVATIVE.estimate_tokens(entry_size);
            let (lazy_tokens, resident_tokens) = (
                round_trips.len() * mean_tokens / CACHE_DISCOUNT,
                request_count * entry_size / CACHE_DISCOUNT,
            );
            (round_trips.len() >= MIN_USES && lazy_tokens > resident_tokens).then(|| {
                let line = format!(
                    "{}: lazy {} x {} / {CACHE_DISCOUNT} = {}; resident {} x {} / {CACHE_DISCOUNT} = {}",
                    skill.name,
                    format_count(round_trips.len(), "trip"),
                    format_number(mean_tokens),
                    format_number(lazy_tokens),
                    format_count(request_count, "request"),
                    format_number(entry_size),
                    format_number(resident_tokens),
                );
                (lazy_tokens - resident_tokens, line)
            })
        };
        let used =
            self.skills.iter().filter(|skill| self.sessions_by_skill.contains_key(skill.name));
        build_ranked_finding(
            (Level::Note, FindingCode::CostlyLazy),
            used.filter(|skill| skill.decision.get_reported_mode() == Mode::Lazy)
                .filter_map(check_skill),
            |n| {
                format!(
                    "{} would cost fewer tokens resident, counting cached ones at a tenth",
                    format_count(n, "lazy skill")
                )
            },
            "`skillc mode NAME resident`",
        )
    }

    pub fn check_idle_stubs(&self) -> Option<Finding> {
        let inventory = &self.compilation.inventory;
        // The logs record a plugin's skill that was read as a file without its prefix.
        let list_member_names = |&item: &ItemIndex| {
            let name = inventory.items[item].id.name.as_str();
            [name, name.rsplit(':').next().unwrap_or(name)]
        };
        let check_stub = |stub: &TextGroup| {
            let members: BTreeSet<&str> = stub.members.iter().flat_map(list_member_names).collect();
            let invocations = self.sessions_by_skill.get(&*stub.name)?;
            let is_idle =
                |session: &&&Session| session.events.iter().all(|e| !members.contains(&*e.skill));
            let idle_count = invocations.iter().filter(is_idle).count();
            (idle_count >= MIN_USES && idle_count * 2 >= invocations.len()).then(|| {
                let invocations = format_count(invocations.len(), "conversation");
                (
                    idle_count,
                    format!(
                        "{}: in {} of the {invocations} that opened it",
                        stub.name,
                        format_number(idle_count)
                    ),
                )
            })
        };
        build_ranked_finding(
            (Level::Warning, FindingCode::IdleStub),
            iter_stubs(self.compilation).filter_map(check_stub),
            |n| format!("{} often opened with no member read", format_count(n, "stub")),
            "give the group a narrower `description`",
        )
    }

    pub fn check_inline_candidates(&self) -> Option<Finding> {
        let session_count = Some(self.recent_sessions.len())
            .filter(|&session_count| session_count >= MIN_SESSIONS_FOR_INLINE)?;
        let check_skill = |skill: &Skill| {
            let use_count = self.sessions_by_skill.get(skill.name)?.len();
            let tokens = skill.body.tokens;
            let can_be_inline =
                !matches!(skill.decision.mode, Mode::Inline | Mode::Manual | Mode::Off)
                    && skill.copy.content.native_features.is_empty()
                    && !skill.copy.content.frontmatter.is_user_only;
            (can_be_inline && tokens <= MAX_INLINE_TOKENS && use_count * 5 >= session_count * 4)
                .then(|| {
                    let (size, session_count) = (
                        format_count(tokens, "token"),
                        format_count(session_count, "conversation"),
                    );
                    (
                        use_count,
                        format!(
                            "{}: {size}, used in {} of {session_count}",
                            skill.name,
                            format_number(use_count)
                        ),
                    )
                })
        };
        build_ranked_finding(
            (Level::Note, FindingCode::WorthInlining),
            self.skills.iter().filter_map(check_skill),
            |n| format!("{} used in nearly every conversation", format_count(n, "small skill")),
            "`skillc mode NAME inline` saves a round trip each time",
        )
    }
}
