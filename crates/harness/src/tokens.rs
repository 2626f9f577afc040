//! Estimates of token counts. Only character counts are exact.

/// The number of catalogue characters per token for a family of models.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TokenRatio {
    tenths: usize,
}

impl TokenRatio {
    /// Claude 4.7 and later, the lowest ratio known: it overestimates tokens for other models.
    pub const CONSERVATIVE: Self = Self { tenths: 29 };
    /// Claude 3 to 4.6, and other vendors' models.
    pub const TYPICAL: Self = Self { tenths: 43 };

    /// Returns the ratio for `model`, a model id or a Claude Code alias.
    pub fn from_model(model: &str) -> Self {
        let model = model.to_lowercase().replace('.', "-");
        let has_any = |parts: &[&str]| parts.iter().any(|part| model.contains(part));
        let is_claude = has_any(&["claude", "opus", "sonnet", "haiku", "fable"]);
        let is_older = has_any(&["claude-3", "-4-0", "-4-1", "-4-2025", "-4-5", "-4-6"]);
        if is_claude && !is_older { Self::CONSERVATIVE } else { Self::TYPICAL }
    }

    /// Estimates the token count of `chars` characters, rounded up.
    pub fn estimate_tokens(self, chars: usize) -> usize {
        chars.saturating_mul(10).div_ceil(self.tenths)
    }

    /// Returns the largest character count whose estimate is at most `tokens`.
    pub fn compute_max_chars(self, tokens: usize) -> usize {
        tokens.saturating_mul(self.tenths) / 10
    }

    pub fn get_chars_per_token(self) -> f64 {
        self.tenths as f64 / 10.0
    }
}

#[cfg(test)]
mod tests {
    use super::TokenRatio;

    #[test]
    fn max_chars_is_the_largest_count_within_the_token_budget() {
        for ratio in [TokenRatio::CONSERVATIVE, TokenRatio::TYPICAL] {
            for tokens in 0..200 {
                assert!(ratio.estimate_tokens(ratio.compute_max_chars(tokens)) <= tokens);
                assert!(ratio.estimate_tokens(ratio.compute_max_chars(tokens) + 1) > tokens);
            }
        }
    }
}
