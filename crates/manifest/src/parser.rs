//! Parses tokens into nodes, recording the span of each part.

use std::collections::VecDeque;
use std::ops::Range;

use crate::diagnostic::sort_and_limit_errors;
use crate::lexer::{self, Punctuation, Scalar, Token};
use crate::{Diagnostic, MAX_BYTES, Span};

/// The maximum block nesting depth. A valid manifest needs two levels.
const MAX_DEPTH: usize = 16;

#[derive(Debug)]
pub(crate) struct Node {
    pub name: Scalar,
    pub args: Vec<Scalar>,
    pub props: Vec<(Scalar, Scalar)>,
    /// From `{` to `}`.
    pub block: Option<Span>,
    pub children: Vec<Node>,
    /// From the name to the last value or `}`.
    pub span: Span,
    /// Whether a schema error was reported for this node, which suppresses errors for missing
    /// properties.
    pub has_schema_error: bool,
}

impl Node {
    pub fn get_property(&self, key: &str) -> Option<&Scalar> {
        self.props.iter().find(|(name, _)| name.text == key).map(|(_, value)| value)
    }
}

/// Returns the nodes of `text` with any recoverable syntax errors, or `Err` if an error is
/// unrecoverable.
pub(crate) fn parse_document(text: &str) -> Result<(Vec<Node>, Vec<Diagnostic>), Vec<Diagnostic>> {
    if text.len() > MAX_BYTES {
        let error =
            Diagnostic::from_title(format!("the manifest is larger than {} MB", MAX_BYTES >> 20));
        return Err(vec![
            error.with_fix("check that this is the right file; globs keep long lists short"),
        ]);
    }
    if let Some(bytes) = find_conflict_marker(text) {
        let span = Span { line: text[..bytes.start].matches('\n').count() as u32 + 1, bytes };
        let error = Diagnostic::from_title("the manifest contains an unresolved merge conflict")
            .with_label(&span, "");
        return Err(vec![error.with_fix("keep the lines you want, and remove the markers")]);
    }
    let mut errors = Vec::new();
    let Some(tokens) = lexer::tokenize_text(text, &mut errors) else {
        return Err(sort_and_limit_errors(errors));
    };
    let mut parser = Parser { tokens: tokens.into(), errors };
    match parser.parse_nodes(0) {
        Ok(nodes) if parser.errors.len() <= super::MAX_ERRORS => {
            return Ok((nodes, parser.errors));
        }
        Ok(_) => {}
        Err(error) => parser.errors.push(error),
    }
    Err(sort_and_limit_errors(parser.errors))
}

struct Parser {
    tokens: VecDeque<Token>,
    errors: Vec<Diagnostic>,
}

impl Parser {
    /// Parses nodes up to the `}` that ends this level, or to the end of the text.
    fn parse_nodes(&mut self, depth: usize) -> Result<Vec<Node>, Diagnostic> {
        let mut nodes = Vec::new();
        loop {
            if depth > 0 && self.peek_punctuation(0) == Some(Punctuation::CloseBrace) {
                return Ok(nodes);
            }
            let is_commented_out = self.consume_slashdash();
            match self.tokens.pop_front() {
                Some(Token::Scalar(name)) => {
                    nodes.extend(Some(self.parse_node(name, depth)?).filter(|_| !is_commented_out))
                }
                Some(Token::Punctuation(Punctuation::OpenBrace, open)) => {
                    self.report_syntax_error(
                        &open,
                        "this block belongs to no node",
                        "put a node before it, such as `group NAME {`",
                    );
                    self.parse_block(open, depth)?;
                }
                Some(Token::Punctuation(Punctuation::CloseBrace, span)) => {
                    return Err(Diagnostic::from_title("this `}` has no matching `{`")
                        .with_label(&span, "")
                        .with_fix("remove it, or add the missing `{`"));
                }
                Some(Token::Punctuation(Punctuation::Equals, span)) => {
                    self.report_unexpected_equals(&span)
                }
                Some(Token::Punctuation(..)) => {}
                None => return Ok(nodes),
            }
        }
    }

    fn parse_node(&mut self, name: Scalar, depth: usize) -> Result<Node, Diagnostic> {
        let span = name.span.clone();
        let mut node = Node {
            name,
            args: Vec::new(),
            props: Vec::new(),
            block: None,
            children: Vec::new(),
            span,
            has_schema_error: false,
        };
        if let Some(span) = self.consume_punctuation(Punctuation::Equals) {
            let fix = format!(
                "write `{} VALUE`; a property belongs on its node's line, before any `{{`",
                node.name.text
            );
            self.report_syntax_error(&span, "a node's name takes no `=`", &fix);
        }
        loop {
            if node.block.is_none() {
                self.skip_newlines_before_brace();
            }
            let is_commented_out = self.consume_slashdash();
            let end = if let Some(open) = self.consume_punctuation(Punctuation::OpenBrace) {
                let (block, children) = self.parse_block(open, depth)?;
                let end = block.bytes.end;
                if !is_commented_out {
                    if let Some(first) = &node.block {
                        self.errors.push(Diagnostic::from_duplicate(
                            "this node's block",
                            &block,
                            first,
                        ));
                    }
                    (node.block, node.children) = (Some(block), children);
                }
                end
            } else if let Some(scalar) =
                (node.block.is_none() || is_commented_out).then(|| self.consume_scalar()).flatten()
            {
                self.parse_entry(scalar, (!is_commented_out).then_some(&mut node))
            } else if let Some(span) = self.consume_punctuation(Punctuation::Equals) {
                self.report_unexpected_equals(&span);
                span.bytes.end
            } else {
                return Ok(node);
            };
            node.span.bytes.end = end;
        }
    }

    /// Parses an argument or a property into `node`, and returns its end offset.
    fn parse_entry(&mut self, scalar: Scalar, node: Option<&mut Node>) -> usize {
        let Some(equals) = self.consume_punctuation(Punctuation::Equals) else {
            let end = scalar.span.bytes.end;
            if let Some(node) = node {
                node.args.push(scalar);
            }
            return end;
        };
        // In `mode= reason="x"`, the scalar after the space starts the next property.
        let starts_next_property = self.peek_punctuation(1) == Some(Punctuation::Equals);
        let Some(value) = (!starts_next_property).then(|| self.consume_scalar()).flatten() else {
            let title = format!("`{}=` needs a value", scalar.text);
            self.report_syntax_error(
                &equals,
                &title,
                "write one after the `=`, in quotes if it contains a space or an `=`",
            );
            return equals.bytes.end;
        };
        let end = value.span.bytes.end;
        if let Some(node) = node {
            node.props.push((scalar, value));
        }
        end
    }

    fn parse_block(
        &mut self,
        mut open: Span,
        depth: usize,
    ) -> Result<(Span, Vec<Node>), Diagnostic> {
        if depth == MAX_DEPTH {
            let error =
                Diagnostic::from_title(format!("blocks are nested more than {MAX_DEPTH} deep"))
                    .with_label(&open, "");
            return Err(error.with_fix("close each block with `}` before starting the next"));
        }
        let children = self.parse_nodes(depth + 1)?;
        let create_unclosed_error = || {
            Diagnostic::from_title("this block is never closed")
                .with_label(&open, "")
                .with_fix("add `}` where it ends")
        };
        open.bytes.end = self
            .consume_punctuation(Punctuation::CloseBrace)
            .ok_or_else(create_unclosed_error)?
            .bytes
            .end;
        Ok((open, children))
    }

    /// A `{` at the start of a line belongs to the preceding node.
    fn skip_newlines_before_brace(&mut self) {
        let newline_count = (0..)
            .take_while(|&lookahead| self.peek_punctuation(lookahead) == Some(Punctuation::Newline))
            .count();
        if self.peek_punctuation(newline_count) == Some(Punctuation::OpenBrace) {
            self.tokens.drain(..newline_count);
        }
    }

    fn consume_slashdash(&mut self) -> bool {
        let Some(span) = self.consume_punctuation(Punctuation::Slashdash) else { return false };
        while self.consume_punctuation(Punctuation::Newline).is_some() {}
        let has_operand = matches!(
            self.tokens.front(),
            Some(Token::Scalar(_) | Token::Punctuation(Punctuation::OpenBrace, _))
        );
        if !has_operand {
            self.report_syntax_error(
                &span,
                "`/-` has nothing to comment out",
                "remove it; `//` comments out a line",
            );
        }
        has_operand
    }

    fn peek_punctuation(&self, lookahead: usize) -> Option<Punctuation> {
        match self.tokens.get(lookahead)? {
            Token::Punctuation(punctuation, _) => Some(*punctuation),
            Token::Scalar(_) => None,
        }
    }

    fn consume_punctuation(&mut self, punctuation: Punctuation) -> Option<Span> {
        match self.tokens.pop_front_if(
            |token| matches!(token, Token::Punctuation(found, _) if *found == punctuation),
        )? {
            Token::Punctuation(_, span) => Some(span),
            Token::Scalar(_) => None,
        }
    }

    fn consume_scalar(&mut self) -> Option<Scalar> {
        match self.tokens.pop_front_if(|token| matches!(token, Token::Scalar(_)))? {
            Token::Scalar(scalar) => Some(scalar),
            Token::Punctuation(..) => None,
        }
    }

    fn report_unexpected_equals(&mut self, span: &Span) {
        self.report_syntax_error(
            span,
            "this `=` follows no property's name",
            "write a property as `name=value`",
        );
    }

    /// Reports at most one syntax error per line, because further ones usually result from the
    /// first.
    fn report_syntax_error(&mut self, span: &Span, title: &str, fix: &str) {
        let is_on_same_line = |error: &Diagnostic| error.get_line_number() == Some(span.line);
        if self.errors.len() <= super::MAX_ERRORS && !self.errors.iter().any(is_on_same_line) {
            self.errors.push(Diagnostic::from_title(title).with_label(span, "").with_fix(fix));
        }
    }
}

/// Returns the range of the first git conflict marker in `text`.
pub fn find_conflict_marker(text: &str) -> Option<Range<usize>> {
    const MARKER: &str = "<<<<<<<";
    let start = memchr::memmem::find_iter(text.as_bytes(), MARKER)
        .find(|&offset| offset == 0 || text[..offset].ends_with('\n'))?;
    Some(start..start + MARKER.len())
}
