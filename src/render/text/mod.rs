//! Text for a terminal. Each kind of result is a method of [`Screen`].

mod annotate;
mod events;
mod grid;
mod loops;
mod numbers;
mod report;
mod screen;
mod show;
mod sites;

pub use screen::Screen;
