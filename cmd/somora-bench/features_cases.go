package main

import (
	"net/http"
	"slices"
)

// A feature is one case. Its first timed step names its interface, and its last checks the result.
type feature struct {
	name                 string
	before, timed, after []step
	costs                []cost // of its floor, beside those of its steps
	alone                bool   // it runs with no service
	once                 bool   // it cannot be repeated, and the next case goes on from it
}

func (f feature) title() string {
	if f.alone && f.timed[0].door != "service" {
		return f.name + " (" + f.timed[0].door + ", no service)"
	}
	return f.name + " (" + f.timed[0].door + ")"
}

func do(name string, timed ...step) feature { return feature{name: name, timed: timed} }

func (f feature) given(steps ...step) feature { f.before = steps; return f }
func (f feature) then(steps ...step) feature  { f.after = steps; return f }
func (f feature) floor(costs ...cost) feature { f.costs = costs; return f }
func (f feature) withoutService() feature     { f.alone = true; return f }
func (f feature) unrepeated() feature         { f.once = true; return f }

const (
	memory   = "/agents/somora/memory/"
	long     = "/agents/operator/sessions/main" // the long session
	boiler   = "House/Boiler"
	question = "when must the boiler be replaced, and what was the quote?"
	fact     = "the $id key hangs on hook 17"
)

func send(agent, session, text string) step {
	return post("/chat/send-sync", `{"agent": "`+agent+`", "session": "`+session+`", "text": "`+text+`"}`)
}

// The steps that both the cases and the episode take.
var (
	dropFile  = add("drop", "agents/researcher/inbox/$id.txt", "A letter about the roof. Say $id")
	dropDone  = read("agents/researcher/outbox/$id (answer).md").until("Said $id")
	taskNote  = add("note", "agents/_tasks/$id.md", "---\nowner: engineer\n---\nSay $id >>")
	taskDone  = read("agents/_tasks/$id.md").until("status: done.*Said $id")
	stateFact = send("writer", "main", "By the way, "+fact)
	dreamREM  = cli("dream rem").shows("$id")
	finding   = get("/reviews").shows(`"title": ?"The $id key.*?"id": ?"(?P<finding>\w+-\d+)".*?"path": ?"(?P<review>[^"]+)"`)
	applyIt   = cli("review apply $finding").shows("applied")
)

// features lists every case, those that need the service first.
func features() []feature {
	var (
		vault, wiki = stats("vault"), reads("vault/somora")
		sessions    = stats("vault/agents/*/sessions/*.jsonl")
		transcript  = reads("vault/agents/operator/sessions/main.jsonl")
		tasks       = stats("vault/agents/_tasks")
		write       = []cost{synced, synced}                       // the history, then the file
		turn        = []cost{synced, embedding, roundTrip, synced} // it starts, recalls, asks and ends
		answer      = slices.Concat(turn, write)

		asked    = []step{add("note", "Asked/$id.md", "@writer say $id >>"), read("Asked/$id.md").until("Said $id")}
		newNote  = []step{add("note", "Asked/$id.md", "On [[Boiler]]: $id"), get(memory + "search?mode=keywords&q=$id").until("Asked/$id")}
		aRun     = slices.Concat(asked, []step{get("/history?limit=1").until(`"id": ?"(?P<run>\w+)".*Asked/$id`)})
		undone   = read("Asked/$id.md").lacks("Said $id")
		proposed = []step{stateFact, dreamREM, finding}
		handOver = send("coordinator", "team", "delegate $id").shows("Said $id")
		filed    = read("somora/places/$id.md").shows("hook 17")
		runFound = `Asked/|agents/|Past/`
	)
	return []feature{
		do("Health", get("/health").shows(`"pending": ?0`)),
		do("Version", cli("--version").shows(`somora`)),

		do("Search", get(memory+"search?q="+question).shows(boiler)).floor(embedding),
		do("Search", cli("search "+question).shows("Boiler")).floor(embedding),
		do("Search", tool("search", "query", question).shows(boiler)).floor(embedding),
		do("Search", stdioTool("search", "query", question).shows(boiler)).floor(embedding),
		// The page searches every agent's sessions, where the turns below leave variants of the question.
		do("Search", page("search?q=did we decide to replace it before winter?").shows("Boiler")).floor(embedding),
		do("Search with a filter", get(memory+"search?q=path:House boiler").shows(boiler)).floor(embedding),
		do("Search for related notes", get(memory+"search?like="+boiler).shows(`"ref"`)),
		do("Search in sessions", get("/agents/operator/memory/search?source=session&q=where is parcel 48").shows("parcel 48|van 49")).floor(embedding),
		do("Automatic recall", post(memory+"recall-preview", `{"text": "`+question+`"}`).shows(boiler)).floor(embedding),
		do("Read a note", get(memory+"get?ref=Boiler").shows("plumber")).given(newNote...),
		do("Read a note", tool("get", "ref", boiler).shows("plumber")),
		do("Read a note", page("note?path="+boiler+".md").shows("plumber")),
		do("List notes", tool("list", "query", "path:House").shows(boiler)),
		do("Backlinks", tool("backlinks", "ref", boiler).shows("Asked/$id")).given(newNote...),
		do("Save until searchable", add("note", "Diary.md", "The word of the day is $id.\n"),
			get(memory+"search?mode=keywords&q=$id").until("Diary")),
		do("Rename a folder of 100 notes", rename("Shelf*", "Shelf $id"),
			get(memory+"list?limit=200&q=path:$id").until("Shelf $id/Book 99")).floor(reads("vault/Shelf*")),

		do("Turn", send("explorer", "main", question+" say $id").shows("Said $id")).floor(turn...),
		do("Turn", cli("run --agent explorer say $id").shows("Said $id")).floor(turn...),
		do("Turn", asked...).floor(answer...),
		do("Turn", dropFile, dropDone).floor(append(answer, wait(dropQuiet))...),
		do("Turn", add("queue row", "agents/explorer/queue.jsonl", `{"text": "say $id"}`),
			get("/chat/history?agent=explorer&session=main&limit=4").until("Said $id")).floor(turn...),
		do("Turn in a new session", send("writer", "$id", question).shows("with recall")).floor(turn...),
		do("Turn in the long session", send("operator", "main", "say $id").shows("Said $id")).floor(turn...),
		do("Turn with a hand-over", handOver).floor(slices.Concat(turn, turn)...),
		do("Request to @recall", add("note", "Asked/$id.md", "@recall "+question+" >>"), read("Asked/$id.md").until("Boiler")).floor(answer...),
		do("Apply a change", tick("Asked/$id.md", "Apply"), read("Asked/$id.md").until("^Seeds.*Applied")).floor(write...).
			given(add("note", "Asked/$id.md", "@writer propose $id >>"), read("Asked/$id.md").until(`\[ \] Apply`)),
		do("Tool file_search", post("/agents/writer/tools/file_search", `{"pattern": "Book 99 stands", "path": "$vault"}`).shows("Book 99")).floor(reads("vault")),
		do("Tool memory_write", post("/agents/engineer/tools/memory_write", `{"slug": "$id", "content": "Note $id."}`).shows(`"run": ?"(?P<run>\w+)"`)).floor(write...).
			then(post("/undo", `{"run": "$run"}`)),

		do("List agents", cli("agent list").shows("researcher")),
		do("Agent window", page("agents?agent=writer").shows("letters")),
		do("Prompt preview", get("/agents/writer/prompt-preview").shows("You are the writer")),
		do("List all sessions", get("/sessions").shows("specimen1")).floor(sessions),
		do("Complete a session's name", cli("__complete run --agent researcher --session drop").shows("specimen1")).floor(stats("vault/agents/researcher/sessions/*.jsonl")),
		do("Open the long session", get("/chat/history?agent=operator&session=main").shows(`"hasMore".*assistant_message|assistant_message.*"hasMore"`)),
		do("Open the long session", page("chat?agent=operator&session=main").shows("operator")),
		do("Read the long session at a hit", page("note?path=agents/operator/sessions/main.jsonl&line=49").shows("parcel 48")),
		do("Settings of the long session", get(long).shows("contextWindow")),
		do("Export the long session", get(long+"/export?format=markdown").shows("parcel 48")).floor(transcript),
		do("Change a session's thinking", request("HTTP", http.MethodPut, long+"/thinking", `{"thinking": "off"}`).shows(`"off"`)).floor(synced),

		do("Status", get("/status").shows("researcher")),
		do("Status", cli("status").shows("lab/m")),
		do("Status", page("status").shows("lab/m")),
		do("Turn until Status.md shows it", asked[0], read("agents/Status.md").until("Asked/$id")).floor(append(answer, synced)...),
		do("Spend", get("/spend?days=366").shows("researcher")).floor(reads("home/spend.jsonl")),
		do("Doctor", cli("doctor").shows("ok +Vault")).floor(roundTrip),
		do("History", get("/history?limit=20").shows(runFound)),
		do("History", cli("history").shows(runFound)),
		do("Undo", post("/undo", `{"run": "$run"}`), undone).given(aRun...).floor(write...),
		do("Undo", cli("undo $run"), undone).given(aRun...).floor(write...),

		do("List tasks", get("/tasks").shows("specimen1")).floor(tasks),
		do("List tasks", cli("tasks --all").shows("specimen1")).floor(tasks),
		do("Run a task", taskNote, taskDone).floor(slices.Concat(answer, write)...),
		do("List traces", get("/traces").shows("delegate")).given(handOver),
		do("Trace", cli("trace").shows("researcher")).given(handOver),
		do("Trace", page("traces").shows("delegate")).given(handOver),

		do("REM", dreamREM).given(stateFact).floor(roundTrip, synced, synced),
		do("List reviews", get("/reviews?all=1").shows("specimen1")),
		do("List reviews", cli("review list").shows("$id")).given(proposed...),
		do("Show a review", page("reviews?id=$finding").shows("$id")).given(proposed...),
		do("Apply a finding", applyIt).given(proposed...).floor(slices.Concat(write, write)...),
		do("Apply a finding", tick("$review", "The $id key"), get("/reviews/$finding").until(`"applied"`)).given(proposed...).floor(slices.Concat(write, write)...),
		do("Deep", cli("dream deep"), filed).given(add("note", "agents/writer/memory/$id.md", "The $id key hangs on hook 17.")).
			floor(slices.Concat(write, write, write, []cost{embedding, roundTrip, roundTrip})...),
		do("Lucid", cli("dream lucid").shows("nowhere-$id")).floor(wiki).
			given(add("note", "somora/places/a-$id.md", "# A $id\n\nIt lies by [[nowhere-$id]] and [[people/person-1]].")).
			then(remove("somora/places/a-$id.md")),
		do("Dream states", get("/dream-states").shows("lucid")),

		do("Wiki page", get("/wiki/page?slug=people/person-1").shows("backlinks")),
		do("Wiki page", page("wiki?slug=people/person-1").shows("Person 1")),
		do("Wiki page after an edit", add("note", "somora/people/person-2.md", "- Likes $id"), page("wiki?slug=people/person-2").until("Likes $id")),
		do("Wiki page's history", page("wiki?slug=people/person-1&tab=history").shows("Person 1")),
		do("Wiki tree", get("/wiki/tree").shows("person-1")),
		do("Wiki graph", get("/wiki/graph?scope=global").shows("person-1")),

		do("Migration: plan", cli("wiki migrate plan").shows("by a rule")).floor(wiki).unrepeated(),
		do("Migration: judge", cli("wiki migrate judge --rules").shows("people")).floor(wiki).unrepeated(),
		do("Migration: approve", cli("wiki migrate approve --all").shows("approved")).floor(write...).unrepeated(),
		do("Migration: dry run", cli("wiki migrate dry-run").shows("dry-run.md")).floor(reads("vault")).unrepeated(),
		do("Migration: run", cli("wiki migrate run --confirm move+my+wiki"), read("somora/people/person-0.md").shows("Person 0")).floor(reads("vault"), wiki).unrepeated(),
		do("Migration: undo", cli("wiki migrate undo"), read("somora/contacts/person-0.md").shows("Person 0")).floor(wiki, wiki).unrepeated(),

		do("Stop", shutDown).given(startUp, complete),
		do("Start until searchable", startUp, get(memory+"search?mode=keywords&q=boiler").shows(boiler)).then(shutDown).floor(vault).withoutService(),
		do("Start until a request is answered", slices.Concat([]step{startUp}, asked)...).then(shutDown).floor(append(answer, vault)...).withoutService(),
		do("Search", cli("search "+question).shows("Boiler")).floor(vault, embedding).withoutService(),
		do("Search", stdioTool("search", "query", question).shows(boiler)).floor(vault, embedding).withoutService(),
		do("Turn", cli("run --agent explorer say $id").shows("Said $id")).floor(append(turn, vault)...).withoutService(),
		do("Status", cli("status").shows("lab/m")).floor(vault).withoutService(),
		do("History", cli("history").shows(runFound)).withoutService(),
		do("List agents", cli("agent list").shows("researcher")).withoutService(),
		do("List tasks", cli("tasks --all").shows("specimen1")).floor(tasks).withoutService(),
		do("List reviews", cli("review list --all").shows("specimen1")).withoutService(),
		do("Doctor", cli("doctor").shows("ok +Vault")).floor(vault).withoutService(),
	}
}
