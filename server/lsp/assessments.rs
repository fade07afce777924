//! Keeps the latest assessments, because lenses, hints and fixes each ask for the same one.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{actions::briefing::Assessment, app::Project, text::path::RepoPath};

const MAX_KEPT: usize = 4;

#[derive(Clone, Default)]
pub struct AssessmentCache(Arc<Mutex<Vec<Kept>>>);

struct Kept {
    project: Arc<Project>,
    path: RepoPath,
    assessment: Arc<Assessment>,
}

impl AssessmentCache {
    /// Returns the assessment of a handoff, if no buffer has changed and the disk was not scanned since.
    pub fn get(&self, project: &Project, path: &RepoPath) -> Option<Arc<Assessment>> {
        let is_valid = |kept: &&Kept| kept.path == *path && kept.is_for(project);
        self.0.lock().iter().find(is_valid).map(|kept| kept.assessment.clone())
    }

    pub fn insert(&self, project: Arc<Project>, path: RepoPath, assessment: Arc<Assessment>) {
        let mut all = self.0.lock();
        all.retain(|kept| kept.is_for(&project));
        all.truncate(MAX_KEPT - 1);
        all.insert(0, Kept { project, path, assessment });
    }
}

impl Kept {
    fn is_for(&self, project: &Project) -> bool {
        Arc::ptr_eq(&self.project.workspace.repo, &project.workspace.repo)
            && self.project.is_same_as(project)
    }
}
