//! Defines what an action returns instead of a plan: a question for the user, or an error.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Question {
    pub id: String,
    pub text: String,
    /// If this is empty, any text is a valid answer.
    pub options: Vec<Choice>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    pub id: String,
    pub label: String,
}

impl Question {
    pub fn new(id: &str, text: impl Into<String>) -> Self {
        Self { id: id.to_owned(), text: text.into(), options: Vec::new() }
    }

    pub fn with_option(mut self, id: impl Into<String>, label: impl Into<String>) -> Self {
        self.options.push(Choice { id: id.into(), label: label.into() });
        self
    }

    pub fn with_options(self, options: impl IntoIterator<Item = (String, String)>) -> Self {
        options.into_iter().fold(self, |question, (id, label)| question.with_option(id, label))
    }
}

#[derive(Debug)]
pub enum PlanError {
    NeedsAnswer(Question),
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for PlanError {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

/// Like `anyhow::bail!`, for a function that returns a `PlanError`.
macro_rules! fail {
    ($($message:tt)*) => { return Err(anyhow::anyhow!($($message)*).into()) };
}
pub(crate) use fail;
