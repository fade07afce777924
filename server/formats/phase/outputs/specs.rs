//! The design specs, and which item each is for.

use anyhow::Result;

use super::{
    super::{
        stage::SPEC_PREFIX,
        state::{Context, Item, Progress},
    },
    Output,
};
use crate::{actions::Desk, reading::passage::Passage, text::path::RepoPath};

pub struct Spec(pub Output);

pub struct Specs(pub Vec<Spec>);

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

impl Spec {
    fn stem(&self) -> &str {
        self.0.path.stem().trim_start_matches(SPEC_PREFIX)
    }

    pub fn title(&self) -> String {
        self.0.title().unwrap_or_else(|| self.stem().replace('_', " "))
    }

    /// Its purpose, or else how its overview begins.
    pub fn purpose(&self) -> Option<String> {
        let overview =
            || Some(self.0.body.part(&["overview", "summary"])?.points().first()?.whole());
        self.0.body.field(&["purpose"]).or_else(overview)
    }

    pub fn decisions(&self) -> Vec<Passage> {
        self.0.all(&["decisions"])
    }

    fn is_named_for(&self, item: &Item) -> bool {
        let own = [letters(self.stem()), letters(&self.title())];
        [&item.name, &item.display_name].iter().any(|name| own.contains(&letters(name)))
    }
}

impl Specs {
    pub fn paths(desk: &Desk, context: &Context) -> Vec<RepoPath> {
        let files = desk.list(&context.folder()).into_iter();
        files
            .filter(|path| path.file_name().starts_with(SPEC_PREFIX) && path.is_markdown())
            .collect()
    }

    pub fn read(desk: &Desk, context: &Context) -> Result<Self> {
        let specs =
            Self::paths(desk, context).into_iter().map(|path| Output::read(desk, path).map(Spec));
        Ok(Self(specs.collect::<Result<_>>()?))
    }

    pub fn called(&self, file_name: &str) -> Option<&Spec> {
        self.0.iter().find(|spec| spec.0.name() == file_name)
    }

    /// The one that the item names, else the one whose file or title is the item's name.
    pub fn of(&self, item: &Item) -> Option<&Spec> {
        let named = item.spec_file.as_ref().and_then(|name| self.called(name));
        named
            .or_else(|| self.called(&format!("{SPEC_PREFIX}{}.md", item.name)))
            .or_else(|| self.0.iter().find(|spec| spec.is_named_for(item)))
    }

    pub fn of_completed<'a>(&'a self, items: &'a [Item]) -> impl Iterator<Item = &'a Spec> {
        items
            .iter()
            .filter(|item| item.progress == Progress::Completed)
            .filter_map(|item| self.of(item))
    }

    /// All but the drafts of items that were skipped.
    pub fn binding<'a>(&'a self, items: &'a [Item]) -> impl Iterator<Item = &'a Spec> {
        self.of_completed(items).chain(self.unclaimed(items))
    }

    /// Those that are for none of the items.
    pub fn unclaimed<'a>(&'a self, items: &'a [Item]) -> impl Iterator<Item = &'a Spec> {
        let is_for = |spec: &Spec, item| self.of(item).is_some_and(|own| own.0.path == spec.0.path);
        self.0.iter().filter(move |spec| !items.iter().any(|item| is_for(spec, item)))
    }
}
