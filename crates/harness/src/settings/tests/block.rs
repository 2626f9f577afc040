use insta::assert_snapshot;

use crate::settings::block::{BlockContent, BlockError, MarkerStyle, find_block, set_block};

fn add_block(current: Option<&str>, body: &str) -> String {
    set_block(current, MarkerStyle::Markdown, Some(body)).unwrap().unwrap()
}

fn remove_block(text: &str) -> Option<String> {
    set_block(Some(text), MarkerStyle::Markdown, None).unwrap()
}

#[test]
fn block_is_appended_after_existing_text() {
    assert_snapshot!(add_block(Some("# Mine\n"), "- one\n- two"), @r"
    # Mine

    <!-- skillc:begin d1bdbc0440e3 -->
    - one
    - two
    <!-- skillc:end -->
    ");
    assert_snapshot!(set_block(None, MarkerStyle::Hash, Some("/a\n")).unwrap().unwrap(), @r"
    # skillc:begin d37c8aa16fec new-file
    /a
    # skillc:end
    ");
}

#[test]
fn add_change_and_remove_restores_every_byte() {
    let fragments =
        ["a", "\n", "\r\n", "\r", " ", "é", "# c", "<!-- c -->", " <!-- skillc:end -->", "\n\n"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut text =
            || (0..rng.usize(..5)).map(|_| fragments[rng.usize(..10)]).collect::<String>();
        let (original, first) = (text(), text());
        let second = format!("{}\n<!-- skillc:end -->\n# skillc:begin x\n", text());
        let original = match rng.u8(..8) {
            0 => None,
            1 => Some(format!("\u{feff}{original}")),
            _ => Some(original),
        };
        let style = if rng.bool() { MarkerStyle::Markdown } else { MarkerStyle::Hash };
        let added = set_block(original.as_deref(), style, Some(&first)).unwrap();
        let changed = set_block(added.as_deref(), style, Some(&second)).unwrap();
        for text in [&added, &changed] {
            assert!(
                !find_block(text.as_deref().unwrap(), style).unwrap().unwrap().is_edited,
                "{text:?}"
            );
        }
        assert_eq!(set_block(changed.as_deref(), style, Some(&second)).unwrap(), changed);
        assert_eq!(set_block(changed.as_deref(), style, None).unwrap(), original, "{changed:?}");
    }
}

#[test]
fn text_after_the_block_is_preserved_on_removal() {
    assert_eq!(remove_block(&(add_block(Some("a"), "x") + "b\n")).unwrap(), "a\nb\n");
    assert_eq!(remove_block(&(add_block(None, "x") + "b\n")).unwrap(), "b\n");
}

#[test]
fn manual_edit_is_detected_but_line_ending_conversion_is_not() {
    let text = add_block(Some("a\n"), "one\ntwo\n");
    let parse_block = |text: &str| find_block(text, MarkerStyle::Markdown).unwrap().unwrap();
    assert!(parse_block(&text.replace("two", "three")).is_edited);
    for ending in ["\r\n", "\r"] {
        let converted = text.replace('\n', ending);
        assert_eq!(
            parse_block(&converted),
            BlockContent { body: "one\ntwo\n".into(), is_edited: false }
        );
        assert_eq!(add_block(Some(&converted), "one\ntwo\n"), converted);
        assert_eq!(
            add_block(Some(&converted), "new"),
            add_block(Some("a\n"), "new").replace('\n', ending)
        );
        assert_eq!(remove_block(&converted).unwrap(), format!("a{ending}"));
    }
}

#[test]
fn unbalanced_markers_are_rejected() {
    let (begin, end) = ("# skillc:begin 0\n", "# skillc:end\n");
    let get_error = |text: String| set_block(Some(&text), MarkerStyle::Hash, None).unwrap_err();
    assert_eq!(get_error(format!("a\n{begin}")), BlockError::Unclosed(2));
    assert_eq!(get_error(format!("{begin}{begin}{end}")), BlockError::Unclosed(1));
    assert_eq!(get_error(format!("a\n{end}")), BlockError::Unopened(2));
    assert_eq!(get_error(format!("{begin}{end}{begin}{end}")), BlockError::Duplicate(3));
}
