//! Tests the generated descriptions of stubs.

use skillc_text::{Member, Summary};

fn to_members<'a>(names: &'a [impl AsRef<str>], description: &'a str) -> Vec<Member<'a>> {
    names.iter().map(|name| Member { name: name.as_ref(), description }).collect()
}

#[test]
fn group_lists_names_without_its_prefix_and_filler_words() {
    let names = ["mail-send", "mail-imap-patterns", "mail-spam-filter", "mail"];
    let summary = Summary::new("mail-skills", &to_members(&names, "Reads mail over IMAP."));
    assert_eq!(summary.render_description(380), "4 mail skills: IMAP, send and spam filter.");
    assert_eq!(summary.render_topics(380), "IMAP, send and spam filter.");
}

#[test]
fn examples_are_dropped_before_topics() {
    let names =
        ["aco-notes", "aco-ledger", "aco-zipmail-send", "aco-zipmail-sort", "aco-timesheet"];
    let members = to_members(&names, "Opens ZipMail, or a Time Sheet.");
    let summary = Summary::new("acme-office", &members);
    let render_list = |max_chars| summary.render_topics(max_chars);
    assert_eq!(render_list(51), "ZipMail (send, sort), ledger, notes and Time Sheet.");
    assert_eq!(render_list(50), "ZipMail, ledger, notes and Time Sheet.");
    assert_eq!(render_list(25), "ZipMail, ledger and more.");
    assert_eq!(render_list(5), "");
}

#[test]
fn product_is_named_only_if_the_title_omits_it() {
    let members = to_members(&["dim", "pair"], "Controls Sleepy Hollow lamps from JSON.");
    let render = |group_name| Summary::new(group_name, &members).render_description(380);
    assert_eq!(render("lamp"), "2 lamp skills for Sleepy Hollow: dim and pair.");
    assert_eq!(render("sleepy-hollow"), "2 Sleepy Hollow skills: dim and pair.");
}

#[test]
fn kinds_replace_the_default_noun() {
    let summary = Summary::new("lamp", &to_members(&["dim", "pair", "wake"], ""));
    assert_eq!(
        summary.with_kinds(["agent", "skill", "command", "agent"]).render_description(380),
        "3 lamp skills, commands and agents: dim, pair and wake."
    );
}

#[test]
fn single_member_keeps_its_description_with_markup_escaped() {
    let summary = Summary::new("lamp", &to_members(&["dim"], "Dims a lamp.\nReads @lamps.txt."));
    assert_eq!(summary.render_description(380), r"Dims a lamp. Reads \@lamps.txt.");
}

#[test]
fn length_depends_on_the_member_count() {
    let measure = |member_count: usize| {
        let names: Vec<_> =
            (0..member_count).map(|n| format!("topic{}-example{n}-with-name", n / 4)).collect();
        Summary::new("lamp", &to_members(&names, "")).render_description(1000).len()
    };
    assert!((70..=100).contains(&measure(5)), "{}", measure(5));
    assert!((320..=350).contains(&measure(92)), "{}", measure(92));
}

#[test]
fn catch_all_selects_the_keywords_that_cover_the_most_members() {
    let names = [
        "bake-bread",
        "bread-management",
        "breads-sliced",
        "find-flat-tyre",
        "patch-flat-tyre",
        "piano-tuning",
        "tax-management",
    ];
    assert_eq!(
        Summary::for_catch_all(&to_members(&names, "")).render_description(1200),
        "Search this index of 7 skills before any task that touches one of these topics, even a \
         task that you could do unaided: bread, flat tyre, piano tuning and tax management."
    );
}

#[test]
fn large_catch_all_keeps_its_most_common_keyword_at_any_length() {
    let names: Vec<_> =
        (0..5000).map(|n| if n < 4900 { format!("a{n}") } else { format!("n{n}-zebra") }).collect();
    let summary = Summary::for_catch_all(&to_members(&names, ""));
    let description = summary.render_description(usize::MAX);
    assert!((1000..=1024).contains(&description.len()), "{description}");
    assert!(description.contains("unaided: zebra, ") && description.ends_with(" and more."));
    assert_eq!(
        summary.render_description(52),
        "Search 5000 skills before any task: zebra and more."
    );
}

#[test]
fn any_description_fits_and_ignores_the_order_of_members() {
    let mut rng = fastrand::Rng::with_seed(1);
    for member_count in 0..80 {
        let mut names: Vec<_> = (0..member_count)
            .map(|n| format!("f{}-p{}-é{n}", rng.usize(..member_count), rng.u8(..9)))
            .collect();
        let max_chars = rng.usize(..=380);
        let render = |names: &[String]| {
            let members = to_members(names, "Sorts 書類 (and more).");
            [Summary::new("odd-jobs", &members), Summary::for_catch_all(&members)]
                .map(|summary| summary.render_description(max_chars))
        };
        let descriptions = render(&names);
        assert!(descriptions.iter().all(|text| text.chars().count() <= max_chars));
        rng.shuffle(&mut names);
        assert_eq!(render(&names), descriptions);
    }
}
