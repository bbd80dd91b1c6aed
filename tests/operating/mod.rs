//! A registry as its operator meets it: bad input, overload, crashes, replicas, backups and mirrors.

mod backup;
mod bad_archives;
mod batches;
mod bounded;
mod bucket;
mod confinement;
mod crashes;
mod full_disk;
mod mirror;
mod openapi;
mod outages;
mod overload;
mod ownership;
mod postgres;
mod removal;
mod replicas;
mod service;
