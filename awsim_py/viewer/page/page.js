// Each part listens to the link for itself.

import "./driving.js";
import "./map.js";
import "./panel.js";
import "./scenario.js";
import "./staging.js";
import "./view.js";
import { connect } from "./link.js";

connect();
