import {
  describeMcpByPattern,
  describeTools,
  fetches,
  reads,
  runs,
  writes,
} from "../shared/vocabulary.ts";

/** OmniGent's tools, which have the same names in its policies and on the wire. */
export const tools = describeTools(
  {
    sys_os_shell: runs("command"),
    sys_os_read: reads("path"),
    sys_os_write: writes(["path"], ["content"]),
    sys_os_edit: writes(["path"], ["newText"]),
    sys_agent_download: writes(["dest_filename"], []),
    web_fetch: fetches("url"),
    browser_navigate: fetches("url"),
  },
  describeMcpByPattern(/^(.+?)__(.+)$/),
);
