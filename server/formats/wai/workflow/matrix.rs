//! The summary of a project's decision matrix.

use anyhow::{Result, ensure};

use super::project::{Project, list_dir};
use crate::{text::markup::one_line, workspace::Workspace};

const FOLDER: &str = "designs/matrix";

/// `None` for a project without a matrix.
pub fn render_summary(workspace: &Workspace, project: &Project) -> Result<Option<String>> {
    let path = |relative: &str| project.path(&format!("{FOLDER}/{relative}"));
    let read = |relative: &str| project.read(workspace, &format!("{FOLDER}/{relative}"));
    if !workspace.repo.work_tree.exists(&path("problem.md")) {
        return Ok(None);
    }
    let (problem, decision) = (read("problem.md"), read("decision.md"));
    let problem =
        problem.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let field = |name: &str| {
        let value =
            decision.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(':'))?;
        Some(one_line(value)).filter(|value| !value.is_empty() && value != "(none)")
    };
    let approaches = list_dir(workspace, &path("approaches"), |path| path.is_dir());
    let criteria = list_dir(workspace, &path("criteria"), |path| {
        path.extension().is_some_and(|extension| extension == "md")
    });
    let cells = approaches.iter().flat_map(|approach| {
        criteria.iter().map(move |name| {
            format!("approaches/{approach}/{}/fact.md", name.trim_end_matches(".md"))
        })
    });
    let filled = cells.filter(|cell| !read(cell).trim().is_empty()).count();

    let decided = field("Selected approach").map(|approach| {
        approach + &field("Rationale").map_or(String::new(), |why| format!(" — {why}"))
    });
    let design = field("Design doc");
    let summary = format!(
        "- Problem: {}\n- Decision: {}\n- Matrix: {}/ ({filled}/{} cells filled){}",
        problem.map_or("not stated".to_owned(), one_line),
        decided.as_deref().unwrap_or("not decided yet"),
        project.path(FOLDER),
        approaches.len() * criteria.len(),
        design.map_or(String::new(), |doc| format!("\n- Design doc: {doc}")),
    );
    ensure!(
        !summary.contains(char::REPLACEMENT_CHARACTER),
        "problem.md or decision.md in {} is not in UTF-8, so some of its characters would be lost; \
         save it as UTF-8",
        project.path(FOLDER)
    );
    Ok(Some(summary))
}
