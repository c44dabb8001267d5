//! The licence of a new project.

use omh_core::text::one_line;
use spdx::text::LICENSE_TEXTS;

use crate::Error;
use crate::spelling::nearest;

#[derive(Clone, Copy)]
pub(super) struct License {
    pub(super) id: &'static str,
    template: &'static str,
}

const PROPRIETARY: License = License {
    id: "proprietary",
    template: "Copyright (c) <year> <owner>. All rights reserved.\n\nThis work is proprietary. It \
               may not be used, copied, changed or distributed\nwithout the written permission of \
               the copyright holder.\n",
};

/// Chosen while compiling, since the whole SPDX list would add 5 MB to the program.
static LICENSES: &[License] = &[
    PROPRIETARY,
    spdx("0BSD"),
    spdx("AGPL-3.0-only"),
    spdx("AGPL-3.0-or-later"),
    spdx("Apache-2.0"),
    spdx("BSD-2-Clause"),
    spdx("BSD-3-Clause"),
    spdx("BSL-1.0"),
    spdx("CC-BY-4.0"),
    spdx("CC-BY-SA-4.0"),
    spdx("CC0-1.0"),
    spdx("EPL-2.0"),
    spdx("GPL-2.0-only"),
    spdx("GPL-2.0-or-later"),
    spdx("GPL-3.0-only"),
    spdx("GPL-3.0-or-later"),
    spdx("ISC"),
    spdx("LGPL-3.0-only"),
    spdx("LGPL-3.0-or-later"),
    spdx("MIT"),
    spdx("MIT-0"),
    spdx("MPL-2.0"),
    spdx("Unlicense"),
    spdx("Zlib"),
];

/// How the texts mark the year and the holder of their own copyright line.
const BLANKS: &[&str] = &[
    "<year> <copyright holders>",
    "<year> <owner>",
    "<YEAR> <COPYRIGHT HOLDER>",
    "YEAR by AUTHOR EMAIL",
];

const fn spdx(id: &'static str) -> License {
    let mut index = 0;
    while !LICENSE_TEXTS[index].0.eq_ignore_ascii_case(id) {
        index += 1;
    }
    License { id, template: LICENSE_TEXTS[index].1 }
}

pub(super) fn find(id: Option<&str>) -> Result<License, Error> {
    let Some(id) = id.map(str::trim) else { return Ok(PROPRIETARY) };
    LICENSES.iter().find(|it| it.id.eq_ignore_ascii_case(id)).copied().ok_or_else(|| {
        let ids: Vec<_> = LICENSES.iter().map(|it| it.id).collect();
        let near = nearest(id, ids.iter().copied()).map(|it| format!("; did you mean `{it}`?"));
        let problem = format!("omh has no text for the licence `{id}`{}", near.unwrap_or_default());
        Error::refused(
            problem,
            &format!("Write LICENSE yourself, or use one of: {}.", ids.join(", ")),
        )
    })
}

impl License {
    pub(super) fn text(self, year: i16, holder: &str) -> String {
        let notice = format!("{year} {}", one_line(holder));
        let blank = BLANKS.iter().find(|it| self.template.contains(**it));
        let text =
            blank.map_or(self.template.to_owned(), |it| self.template.replacen(it, &notice, 1));
        text.trim_end().lines().map(|line| line.trim_end().replace('\u{a0}', " ") + "\n").collect()
    }
}
