//! The list of commands in `omh --help`, by what a person is doing.

use clap::Command;

const GROUPS: [(&str, &str); 9] = [
    ("Every day", "check run status report say stop"),
    ("Get started", "demo init doctor"),
    ("Steer the work", "task approve deny answer pause resume revert end"),
    ("See what happened", "log show web"),
    ("Work in stages that you approve", "research plan implement evaluate ship"),
    ("Work from issues, on more machines, or on your history", "watch worker eval"),
    ("Teach omh", "remember rule memory trust"),
    ("Use omh from your own agent", "orient next submit context ask mcp"),
    ("Tools", "validate plugin clean schema prompt completions man"),
];

/// `top` with its commands listed in groups, since clap has only one heading for them.
pub(crate) fn grouped(top: Command) -> Command {
    let (heading, literal) = (*top.get_styles().get_header(), *top.get_styles().get_literal());
    let mut list = String::new();
    for (title, names) in GROUPS {
        list += &format!("{heading}{title}:{heading:#}\n");
        for command in names.split(' ').filter_map(|it| top.find_subcommand(it)) {
            let (name, about) = (command.get_name(), command.get_about().cloned());
            list += &format!("  {literal}{name:12}{literal:#} {}\n", about.unwrap_or_default());
        }
        list.push('\n');
    }
    let start = "{about-with-newline}\n{usage-heading} {usage}";
    top.help_template(format!(
        "{start}\n\n{list}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_command_is_in_one_group() {
        let top = crate::args::Cli::command();
        let offered = top.get_subcommands().filter(|it| !it.is_hide_set());
        let mut offered: Vec<_> = offered.map(clap::Command::get_name).collect();
        let mut listed: Vec<_> = super::GROUPS.iter().flat_map(|it| it.1.split(' ')).collect();
        offered.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, offered);
    }
}
