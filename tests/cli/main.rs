//! Runs the real binary in scratch folders. One test binary, so that it links once.

mod commands;
mod corpus;
mod crashes;
mod damage;
mod devices;
mod dictionaries;
mod distilled;
mod download;
mod encoders;
mod eval;
mod formats;
mod hub;
mod joint;
mod linking;
mod operations;
mod real_data;
mod releases;
mod reruns;
mod safety;
mod support;
mod training;
mod tune;
mod umls;
mod updates;
mod upgrades;
