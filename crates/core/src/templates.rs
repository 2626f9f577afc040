//! The minijinja templates for generated text.

use std::io::{self, Write};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};
use serde::Serialize;
use skillc_manifest::Diagnostic;
use skillc_text::format::format_number;

/// Instructions for one rendering. The built-in templates take about 25 for each skill.
const MAX_STEPS: u64 = 3_000_000;
const MAX_OUTPUT_BYTES: usize = 32 << 20;

pub struct Templates {
    environment: Environment<'static>,
}

impl Templates {
    pub const STUB: &str = "stub.md.j2";
    pub const INDEX: &str = "index.md.j2";
    pub const BLOCK: &str = "block.md.j2";

    /// `load_source` returns the template text for a file name. It is called when the template is
    /// first used.
    pub fn new(load_source: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        let mut environment = Environment::new();
        let mut syntax = SyntaxConfig::builder();
        syntax.keep_trailing_newline(true).trim_blocks(true).lstrip_blocks(true);
        environment.set_syntax(syntax.build().expect("the delimiters are the default ones"));
        environment.set_fuel(Some(MAX_STEPS));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment
            .add_filter("yaml", |text: &str| skillc_harness::frontmatter::quote_scalar(text));
        environment.add_filter("inert", |text: &str| skillc_text::escape_inline(text));
        // Some clients ignore a skill that starts with a BOM.
        let normalize_text =
            |text: String| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        environment.set_loader(move |name| Ok(load_source(name).map(normalize_text)));
        Self { environment }
    }

    pub(crate) fn render_template(
        &self,
        name: &str,
        context: &impl Serialize,
    ) -> Result<String, Diagnostic> {
        let mut output = BoundedOutput::default();
        let template = self.environment.get_template(name);
        let result = template.and_then(|template| {
            template.render_captured_to(Serde(context), &mut output).map(drop)
        });
        let describe_error = |error: minijinja::Error| match error.kind() {
            ErrorKind::OutOfFuel => {
                format!("it takes over {} steps", format_number(MAX_STEPS as usize))
            }
            ErrorKind::WriteFailure => format!("its output is over {} MB", MAX_OUTPUT_BYTES >> 20),
            _ => error.to_string(),
        };
        result.map_err(|error| Self::build_error(name, &describe_error(error)))?;
        Ok(String::from_utf8(output.0).expect("a template writes only strings"))
    }

    pub(crate) fn build_error(name: &str, cause: &str) -> Diagnostic {
        Diagnostic::from_title(format!("the template {name} failed: {cause}")).with_fix(format!(
            "correct `templates/{name}` beside the manifest, or delete it to use the built-in one"
        ))
    }
}

/// A buffer that fails a write beyond [`MAX_OUTPUT_BYTES`].
#[derive(Default)]
struct BoundedOutput(Vec<u8>);

impl Write for BoundedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
