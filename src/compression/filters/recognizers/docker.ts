import type { Recognizer } from "../recognizer.ts";

/** `docker build`, with BuildKit's plain progress or the classic builder, and `docker pull`. */
export const docker: Recognizer = {
  signature: /#\d+ \[internal\] load |Step \d+\/\d+ : [A-Z]+ |[\da-f]{12}: Pull(?:ing fs layer| complete)$/,
  remove: {
    progress: [
      /^#\d+ (?:DONE [\d.]+s$|\[internal\] load |building with "|transferring |resolve \S|(?:extracting )?sha256:|exporting (?:layers|to image|manifest|config|attestation)|\.\.\.$)/,
      /^(?: ---> (?:Running in [\da-f]{12}|[\da-f]{12})|(?: ---> )?Remov(?:ing|ed) intermediate container \w+)$/,
      /^[\da-f]{12}: (?:Pulling fs layer|Waiting|Downloading|Verifying Checksum|Download complete|Extracting|Pull complete|Already exists)/,
    ],
  },
};
