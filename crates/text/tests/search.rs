//! Tests search and the detection of similar descriptions.

use skillc_text::search::{Document, rank_documents};
use skillc_text::{Member, find_confusable_clusters};

const SKILLS: [[&str; 3]; 7] = [
    ["bread", "Bakes loaves.", "Knead the dough, then let it rise. Try a hot oven."],
    ["bread-rolls", "Bakes bread rolls from bread dough.", "Bread, bread and more bread."],
    ["pizza", "Stretches dough.", "Use a stone."],
    ["bath", "Runs a bath.", "Fill it with water that is hot. An oven is no use."],
    ["seikyu", "請求書を作成する", "顧客に本を送信します"],
    ["crème", "Éclairs und Süßes.", ""],
    ["how-to", "", ""],
];

fn search_names(query: &str) -> Vec<&'static str> {
    let names = SKILLS.map(|[name, ..]| name);
    rank_documents(query, &names, read_document).iter().map(|hit| names[hit.index]).collect()
}

fn read_document(index: usize) -> Document {
    Document { description: SKILLS[index][1].into(), body: SKILLS[index][2].into() }
}

#[test]
fn words_match_by_stem_in_any_case() {
    assert_eq!(search_names("KNEADING"), ["bread"]);
    assert_eq!(search_names("tried"), ["bread"]);
    assert_eq!(search_names("éclair"), ["crème"]);
}

#[test]
fn name_ranks_above_description_and_description_above_body() {
    assert_eq!(search_names("bread"), ["bread", "bread-rolls"]);
    assert_eq!(search_names("dough"), ["pizza", "bread-rolls", "bread"]);
}

#[test]
fn adjacent_words_rank_above_separated_words() {
    assert_eq!(search_names("oven hot"), ["bath", "bread"]);
    assert_eq!(search_names("hot oven"), ["bread", "bath"]);
}

#[test]
fn text_without_spaces_is_searchable() {
    assert_eq!(search_names("請求書の作成"), ["seikyu"]);
    assert_eq!(search_names("本"), ["seikyu"]);
}

#[test]
fn stop_words_match_only_if_the_query_has_no_other_words() {
    assert_eq!(search_names("use a submarine"), [""; 0]);
    assert_eq!(search_names("how to"), ["how-to"]);
    assert_eq!(search_names(" ?! "), [""; 0]);
    assert_eq!(rank_documents("bread", &[], read_document), []);
}

fn find_clusters(descriptions: &[&str]) -> Vec<Vec<usize>> {
    find_confusable_clusters(
        &descriptions
            .iter()
            .map(|description| Member { name: "any", description })
            .collect::<Vec<_>>(),
    )
}

#[test]
fn similar_descriptions_are_clustered_most_similar_first() {
    let descriptions = [
        "Repairs punctured bicycle tyres and tubes quickly.",
        "Use when the user wants to tune a piano.",
        "Waters indoor plants.",
        "Repair a punctured bicycle tyre or tube.",
        "Use when the user wants to file taxes.",
        "Water indoor plants",
        "",
        "",
    ];
    assert_eq!(find_clusters(&descriptions), [[2, 5], [0, 3]]);
}

#[test]
fn many_copies_are_one_cluster() {
    assert_eq!(find_clusters(&["Waters plants."; 300]), [Vec::from_iter(0..300)]);
}
