//! Reads, searches and changes files inside approved folders.
