//! The design specs, and which item each is for.

use anyhow::Result;

use super::Output;
use crate::{
    actions::FileOverlay,
    formats::phase::{
        stage::SPEC_PREFIX,
        state::{Context, DesignItem, Progress},
    },
    parse::passage::Passage,
    text::path::RepoPath,
};

pub struct Spec(pub Output);

pub struct Specs(pub Vec<Spec>);

fn normalize_name(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

impl Spec {
    fn stem(&self) -> &str {
        self.0.path.file_stem().trim_start_matches(SPEC_PREFIX)
    }

    pub fn title(&self) -> String {
        self.0.title().unwrap_or_else(|| self.stem().replace('_', " "))
    }

    /// Its purpose, or else how its overview begins.
    pub fn purpose(&self) -> Option<String> {
        let overview = || {
            Some(self.0.body.find_part(&["overview", "summary"])?.items().first()?.to_markdown())
        };
        self.0.body.find_text(&["purpose"]).or_else(overview)
    }

    pub fn decisions(&self) -> Vec<Passage> {
        self.0.find_all(&["decisions"])
    }

    fn matches_item(&self, item: &DesignItem) -> bool {
        let own = [normalize_name(self.stem()), normalize_name(&self.title())];
        [&item.name, &item.display_name].iter().any(|name| own.contains(&normalize_name(name)))
    }
}

impl Specs {
    pub fn paths(overlay: &FileOverlay, context: &Context) -> Vec<RepoPath> {
        let files = overlay.list(&context.folder()).into_iter();
        files
            .filter(|path| path.file_name().starts_with(SPEC_PREFIX) && path.is_markdown())
            .collect()
    }

    pub fn read(overlay: &FileOverlay, context: &Context) -> Result<Self> {
        let specs = Self::paths(overlay, context)
            .into_iter()
            .map(|path| Output::read(overlay, path).map(Spec));
        Ok(Self(specs.collect::<Result<_>>()?))
    }

    pub fn by_file_name(&self, file_name: &str) -> Option<&Spec> {
        self.0.iter().find(|spec| spec.0.file_name() == file_name)
    }

    /// The one that the item names, else the one whose file or title is the item's name.
    pub fn for_item(&self, item: &DesignItem) -> Option<&Spec> {
        let named = item.spec_file.as_ref().and_then(|name| self.by_file_name(name));
        named
            .or_else(|| self.by_file_name(&format!("{SPEC_PREFIX}{}.md", item.name)))
            .or_else(|| self.0.iter().find(|spec| spec.matches_item(item)))
    }

    pub fn completed<'a>(&'a self, items: &'a [DesignItem]) -> impl Iterator<Item = &'a Spec> {
        items
            .iter()
            .filter(|item| item.progress == Progress::Completed)
            .filter_map(|item| self.for_item(item))
    }

    /// All but the drafts of items that were skipped.
    pub fn accepted<'a>(&'a self, items: &'a [DesignItem]) -> impl Iterator<Item = &'a Spec> {
        self.completed(items).chain(self.unassigned(items))
    }

    /// Those that are for none of the items.
    pub fn unassigned<'a>(&'a self, items: &'a [DesignItem]) -> impl Iterator<Item = &'a Spec> {
        let is_for =
            |spec: &Spec, item| self.for_item(item).is_some_and(|own| own.0.path == spec.0.path);
        self.0.iter().filter(move |spec| !items.iter().any(|item| is_for(spec, item)))
    }
}
