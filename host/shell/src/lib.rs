//! Runs commands and owns their process trees.
