//! A capture's page, open in a browser.

use anyhow::Result;
use serde_json::json;
use warpscope::Stream;

use crate::browser::Browser;
use crate::support::Folder;

pub struct Page {
    pub browser: Browser,
    _folder: Folder,
}

impl Page {
    pub fn of(work: impl FnOnce(&Stream) -> warpscope::Result<()>) -> Result<Self> {
        let folder = Folder::new()?;
        folder.capture("run.wscap", work)?;
        folder.run("view run.wscap", 0);
        let mut browser = Browser::start()?;
        browser.open(&folder.path("run.html"))?;
        Ok(Self { browser, _folder: folder })
    }

    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.browser.texts(selector).unwrap()
    }

    /// Presses the keys of a list such as `t 4 , 2 Enter`.
    pub fn press(&mut self, keys: &str) -> Result<()> {
        for key in keys.split(' ') {
            let text = if key.len() == 1 { key } else { "" };
            let event = json!({ "type": "keyDown", "key": key, "text": text });
            self.browser.call("Input.dispatchKeyEvent", event)?;
            self.browser.settle()?;
        }
        Ok(())
    }

    pub fn click(&mut self, selector: &str) -> Result<()> {
        self.browser.click_at(&format!(
            "(it => [it.x + it.width / 2, it.y + it.height / 2])\
             (document.querySelector({selector:?}).getBoundingClientRect())"
        ))
    }

    pub fn choose(&mut self, list: &str, text: &str) -> Result<()> {
        self.browser.evaluate(&format!(
            "(it => {{ it.value = [...it.options].find(it => it.text.startsWith({text:?})).value;
                       it.dispatchEvent(new Event('change')) }})(document.getElementById({list:?}))"
        ))?;
        self.browser.settle()
    }

    /// The colour in which the map shows the thread with this place in its dispatch.
    pub fn colour_of(&mut self, thread: u32) -> [u8; 3] {
        let image = format!(
            "APP.map.canvas.getContext('2d').getImageData(...APP.map.centreOf({thread}), 1, 1)"
        );
        let colour = self.browser.evaluate(&format!("[...{image}.data.slice(0, 3)]")).unwrap();
        serde_json::from_value(colour).unwrap()
    }
}
