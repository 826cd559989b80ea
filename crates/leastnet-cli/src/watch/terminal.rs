//! Takes over the terminal on stderr, and gives it back however the program ends.

use std::io::{self, BufWriter, Stderr};
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};

/// It is held while drawing, so that no frame is written after the terminal is given back.
static IS_TAKEN: Mutex<bool> = Mutex::new(false);

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stderr>>>);

pub fn restore() {
    if std::mem::take(&mut *IS_TAKEN.lock().unwrap_or_else(PoisonError::into_inner)) {
        // If the terminal is gone, there is nothing to give back.
        execute!(io::stderr(), LeaveAlternateScreen, cursor::Show).ok();
        disable_raw_mode().ok();
    }
}

impl Screen {
    pub fn enter() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
            }));
        });
        let screen =
            Self(Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stderr())))?);
        enable_raw_mode()?;
        *IS_TAKEN.lock().unwrap_or_else(PoisonError::into_inner) = true;
        execute!(io::stderr(), EnterAlternateScreen, Clear(ClearType::All), cursor::Hide)?;
        Ok(screen)
    }

    /// Draws a frame, and calls `interrupt` for each `q` or Ctrl-C that was typed. A broken terminal stops no work.
    pub fn show(&mut self, draw: impl FnOnce(&mut Frame), interrupt: fn()) {
        if self.0.autoresize().is_ok() {
            // Outside the lock, since a panic here would need it.
            draw(&mut self.0.get_frame());
            if let Ok(is_taken) = IS_TAKEN.lock()
                && *is_taken
            {
                self.0.flush().and_then(|()| io::Write::flush(self.0.backend_mut())).ok();
            }
            self.0.swap_buffers();
        }
        while let Ok(true) = event::poll(Duration::ZERO) {
            match event::read() {
                Ok(Event::Key(KeyEvent { code: KeyCode::Char(key), modifiers, .. }))
                    if key == 'q' || (key == 'c' && modifiers == KeyModifiers::CONTROL) =>
                {
                    interrupt()
                }
                Ok(_) => {}
                Err(_) => break,
            }
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// It runs itself again under `script`, which gives it a terminal, and there panics on another thread.
    #[test]
    fn a_panic_gives_the_terminal_back_before_its_message() {
        if std::env::var_os("IN_TERMINAL").is_some() {
            std::mem::forget(super::Screen::enter().unwrap());
            return assert!(std::thread::spawn(|| panic!("on purpose")).join().is_err());
        }
        let inner =
            format!("'{}' --nocapture a_panic_gives; stty -a", std::env::current_exe().unwrap().display());
        let done = Command::new("script")
            .args(["-qec", &inner, "/dev/null"])
            .env("IN_TERMINAL", "1")
            .output()
            .unwrap();
        let shown = String::from_utf8_lossy(&done.stdout);
        let places = ["\x1b[?1049h", "\x1b[?1049l", "on purpose", " icanon "]
            .map(|text| shown.find(text).expect(&shown));
        assert!(places.is_sorted(), "{shown}");
    }
}
