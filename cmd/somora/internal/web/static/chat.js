// Without an agent the page only says so, and there is nothing to follow.
if (document.getElementById("chat")) await import("./chat-session.js");

export {};
