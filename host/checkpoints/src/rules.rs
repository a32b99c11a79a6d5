//! What git would ignore. The rules count with or without a repository.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use crate::git::{Repository, text_of};

/// Each rule file's text and its compiled form, which takes longer to make than a survey.
#[derive(Default)]
pub(crate) struct RuleCache(HashMap<PathBuf, (String, Arc<Gitignore>)>);

/// The rules that hold in one folder, the weakest first.
#[derive(Clone, Default)]
pub(crate) struct Rules(Vec<Arc<Gitignore>>);

impl Rules {
    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let mut verdicts = (self.0.iter().rev()).map(|rules| rules.matched(path, is_folder));
        (verdicts.find(|verdict| !verdict.is_none())).is_some_and(|verdict| verdict.is_ignore())
    }
}

impl RuleCache {
    /// The rules that reach `folder` from outside it.
    pub fn above(&mut self, folder: &Path) -> Rules {
        let Some(Repository { top, common, .. }) = Repository::around(folder) else {
            return Rules::default();
        };
        let mut rules = Rules::default();
        for file in (gitconfig_excludes_path().into_iter()).chain([common.join("info/exclude")]) {
            rules.0.extend(self.compiled(&top, &file));
        }
        let mut reached = top.clone();
        for name in folder.strip_prefix(&top).unwrap_or(Path::new("")) {
            rules = self.within(&reached, &rules).0;
            reached.push(name);
            // A project in a folder that the repository ignores is no part of that repository.
            if rules.ignore(&reached, true) {
                return Rules::default();
            }
        }
        rules
    }

    /// `outer` and the folder's own rules. Also whether those ignore all of it, as a cache's do.
    pub fn within(&mut self, folder: &Path, outer: &Rules) -> (Rules, bool) {
        let (file, mut rules) = (folder.join(".gitignore"), outer.clone());
        let Some(own) = self.compiled(folder, &file) else {
            return (rules, false);
        };
        let has_star = |(text, _): &(String, _)| text.lines().any(|line| line.trim() == "*");
        let ignores_all = own.num_whitelists() == 0 && self.0.get(&file).is_some_and(has_star);
        rules.0.push(own);
        (rules, ignores_all)
    }

    fn compiled(&mut self, folder: &Path, file: &Path) -> Option<Arc<Gitignore>> {
        let text = text_of(file)?;
        if let Some((known, rules)) = self.0.get(file)
            && *known == text
            && rules.path() == folder
        {
            return Some(rules.clone());
        }
        let mut builder = GitignoreBuilder::new(folder);
        for line in text.trim_start_matches('\u{feff}').lines() {
            // Git, too, passes over a line that is no pattern.
            let _ = builder.add_line(None, line);
        }
        let rules = Arc::new(builder.build().ok()?);
        self.0.insert(file.to_owned(), (text, rules.clone()));
        Some(rules)
    }
}
