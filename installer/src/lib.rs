//! Installs Tabhand for one user, checks the installation and removes it.
