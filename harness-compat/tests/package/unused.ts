// No extension imports this file.
import { neverLoaded } from "@earendil-works/pi-coding-agent";

neverLoaded();
