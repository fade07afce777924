//! Reads the design specs, and matches them to design items.

use std::ops::Deref;

use anyhow::Result;

use super::{Output, is_written};
use crate::{
    actions::FileOverlay,
    formats::phase::{
        stage::SPEC_PREFIX,
        state::{Context, DesignItem, Progress},
    },
    text::path::RepoPath,
};

pub struct Spec(pub Output);

pub struct Specs(pub Vec<Spec>);

fn normalize_name(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

impl Deref for Spec {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.0
    }
}

impl Spec {
    pub fn matches_path(path: &RepoPath) -> bool {
        path.file_name().starts_with(SPEC_PREFIX) && path.is_markdown()
    }

    pub fn stem(&self) -> &str {
        self.path.file_stem().trim_start_matches(SPEC_PREFIX)
    }

    pub fn title(&self) -> String {
        self.0.title().unwrap_or_else(|| self.stem().replace('_', " "))
    }

    /// Returns the stated purpose, or else the first point of the overview.
    pub fn purpose(&self) -> Option<String> {
        self.body.find_text(&["purpose"]).or_else(|| {
            Some(self.body.find_part(&["overview", "summary"])?.items().first()?.to_markdown())
        })
    }

    fn matches_item(&self, item: &DesignItem) -> bool {
        let names = [normalize_name(self.stem()), normalize_name(&self.title())];
        [&item.name, &item.display_name].iter().any(|name| names.contains(&normalize_name(name)))
    }
}

impl Specs {
    pub fn paths(overlay: &FileOverlay, context: &Context) -> Vec<RepoPath> {
        overlay
            .list(&context.folder())
            .into_iter()
            .filter(|it| Spec::matches_path(it) && is_written(overlay, it))
            .collect()
    }

    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        let paths = Self::paths(overlay, context).into_iter();
        paths.map(|path| Output::read(overlay, path).map(Spec)).collect::<Result<_>>().map(Self)
    }

    fn by_file_name(&self, file_name: &str) -> Option<&Spec> {
        self.0.iter().find(|spec| spec.file_name() == file_name)
    }

    /// Returns the spec that `item` names, or else one whose file name or title matches the item.
    pub fn for_item(&self, item: &DesignItem) -> Option<&Spec> {
        let named = item.spec_file.as_ref().and_then(|name| self.by_file_name(name));
        named
            .or_else(|| self.by_file_name(&item.default_spec_file()))
            .or_else(|| self.0.iter().find(|spec| spec.matches_item(item)))
    }

    pub fn completed<'a>(&'a self, items: &'a [DesignItem]) -> impl Iterator<Item = &'a Spec> {
        let completed = items.iter().filter(|item| item.progress == Progress::Completed);
        completed.filter_map(|item| self.for_item(item))
    }

    /// Returns all specs except the drafts, which belong to skipped or unfinished items.
    pub fn accepted<'a>(&'a self, items: &'a [DesignItem]) -> impl Iterator<Item = &'a Spec> {
        self.completed(items).chain(self.unassigned(items))
    }

    /// Returns the specs that belong to none of `items`.
    pub fn unassigned<'a>(&'a self, items: &'a [DesignItem]) -> impl Iterator<Item = &'a Spec> {
        let assigned: Vec<_> = items.iter().filter_map(|item| self.for_item(item)).collect();
        self.0.iter().filter(move |spec| assigned.iter().all(|other| other.path != spec.path))
    }
}
