language: en
languageName: English
current: Current state
properties: Properties
timeline: Timeline
notes: Notes
types: [person, project, concept, place, tool]
months: [January, February, March, April, May, June, July, August, September, October, November, December]
superseded: superseded
seeAlso: Your own note
session: session
line: line
indexTitle: somora wiki index
lastUpdate: Last update
other: Other
recent: Recent updates
logTitle: Wiki log
reports: logs/reports
structureFile: _structure.md
structureTitle: Wiki structure
structureIntro: >-
  A folder holds one kind of page. Change a purpose or add a row, and new pages
  are filed by what you wrote. A folder without a purpose gets no new pages.
columns: [Folder, Purpose, Origin, since]
undescribed: (no description yet)
twins: Names in several folders
mapExisting: "Folders that exist:"
mapTemplate: "Folders that you may start:"
mapExamples: "Pages have paths such as:"
mapRules: |-
  Rules:
  - A folder stands for a kind of page, never for a topic.
  - File a page in a folder listed with a purpose.
  - If no kind fits, name a new folder and say in one sentence what kind of page it holds.
  - Folders go one level deep at most: folder/subfolder.
  - A dated report is a timeline entry on its project's page, not a page.
folders:
  - {path: people, type: person, purpose: "A page for each person.", aliases: [contacts]}
  - {path: companies, type: company, purpose: "A page for each business, supplier or other organisation.", aliases: [firms]}
  - {path: projects, type: project, purpose: "A page for each undertaking with a goal and an end; progress goes in its timeline."}
  - {path: infrastructure, purpose: "Technical equipment and services that fit no subfolder.", aliases: [homelab, network]}
  - {path: infrastructure/devices, type: device, purpose: "A page for each physical device.", aliases: [hardware]}
  - {path: infrastructure/hosts, type: host, purpose: "A page for each server or virtual machine.", aliases: [servers]}
  - {path: infrastructure/services, type: service, purpose: "A page for each piece of software that is kept running."}
  - {path: infrastructure/accounts, purpose: "A page for each account with an online provider; never passwords."}
  - {path: finances, purpose: "Money matters that fit no subfolder."}
  - {path: finances/accounts, purpose: "A page for each bank account or card."}
  - {path: finances/portfolio, purpose: "A page for each security that is held or watched.", aliases: [stocks, watchlist, investments]}
  - {path: finances/crypto, purpose: "A page for each coin or wallet."}
  - {path: finances/real-estate, purpose: "A page for each property held as an investment.", aliases: [property]}
  - {path: finances/loans, purpose: "A page for each loan, given or taken."}
  - {path: possessions, type: possession, purpose: "A page for each thing that is owned for use, such as a car.", aliases: [vehicles, cars]}
  - {path: places, type: place, purpose: "A page for each home, site, town or destination.", aliases: [locations]}
  - {path: events, type: event, purpose: "A page for each trip, incident or occasion with a date.", aliases: [travel, trips, incidents, security, appointments]}
  - {path: knowledge, purpose: "General knowledge that belongs to no person or company.", aliases: [tools]}
  - {path: knowledge/concepts, type: concept, purpose: "A page for each idea or term, saying what it is."}
  - {path: knowledge/how-tos, type: how-to, purpose: "A page for each procedure, step by step.", aliases: [runbooks, howto, skills]}
  - {path: knowledge/comparisons, type: comparison, purpose: "A page for each weighing of options."}
  - {path: rules, type: rule, purpose: "Standing instructions, preferences and agreements.", aliases: [preferences, legal, agreements]}
  - {path: agents, type: agent, purpose: "A profile for each agent; not its reports."}
  - {path: personal, purpose: "Private life: health, home, pets, hobbies and interests.", aliases: [pets, interests, hobbies, living, health]}
