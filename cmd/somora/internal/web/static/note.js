import { follow, showLine } from "./live.js";

showLine();
follow();
