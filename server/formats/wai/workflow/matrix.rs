//! Summarizes a project's decision matrix.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::iproduct;

use super::project::{Project, list_dir};
use crate::text::markup::one_line;

const FOLDER: &str = "designs/matrix";

/// Returns the summary, or `None` if the project has no matrix.
pub fn render_summary(project: &Project) -> Result<Option<String>> {
    let (repo, folder) = (&project.workspace.repo, project.path(FOLDER));
    let read = |relative: &str| project.read(&format!("{FOLDER}/{relative}"));
    if !repo.work_tree.exists(&folder.child("problem.md")) {
        return Ok(None);
    }
    let (problem, decision) = (read("problem.md")?, read("decision.md")?);
    let problem = problem.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'));
    let field = |name: &str| {
        let value = decision.lines().find_map(|it| it.trim().strip_prefix(name)?.strip_prefix(':'));
        value.map(one_line).filter(|value| !value.is_empty() && value != "(none)")
    };
    let approaches = list_dir(&repo.root, &folder.child("approaches"), Path::is_dir)?;
    let is_markdown = |path: &Path| path.extension().is_some_and(|extension| extension == "md");
    let criteria = list_dir(&repo.root, &folder.child("criteria"), is_markdown)?;
    let mut filled = 0;
    for (approach, criterion) in iproduct!(&approaches, &criteria) {
        let cell = format!("approaches/{approach}/{}/fact.md", criterion.trim_end_matches(".md"));
        filled += usize::from(!read(&cell)?.trim().is_empty());
    }
    let rationale = field("Rationale").map_or(String::new(), |why| format!(" — {why}"));
    let summary = format!(
        "- Problem: {}\n- Decision: {}\n- Matrix: {folder}/ ({filled}/{} cells filled){}",
        problem.map_or("not stated".to_owned(), one_line),
        field("Selected approach").map_or("not decided yet".to_owned(), |it| it + &rationale),
        approaches.len() * criteria.len(),
        field("Design doc").map_or(String::new(), |doc| format!("\n- Design doc: {doc}")),
    );
    ensure!(
        !summary.contains(char::REPLACEMENT_CHARACTER),
        "problem.md or decision.md in {folder} is not in UTF-8, so some of its characters would be \
         lost; save it as UTF-8"
    );
    Ok(Some(summary))
}
