import { excerpt } from "../../base/text/characters.ts";
import { plainText } from "../../base/text/plain_text.ts";
import { activeAgreement } from "../../missions/contracts/agreement.ts";
import { describeStatus, LABEL_WIDTH, NO_MISSION } from "../../missions/status_lines.ts";
import { labelled, type Paragraph, remark } from "../drawing/paragraphs.ts";
import type { Folder, Page, ScreenContext } from "../parts.ts";

const KEY = ":mission";

function statusBlocks(screen: ScreenContext): Paragraph[][] {
  return describeStatus(screen.services()).lines.map(plainText).map((line) => {
    if (line === NO_MISSION) return remark(line);
    return [labelled(line.slice(0, LABEL_WIDTH), LABEL_WIDTH, line.slice(LABEL_WIDTH))];
  });
}

export function missionFolder(screen: ScreenContext): Folder {
  return {
    name: "Mission",
    items() {
      const contract = activeAgreement(screen.journal)?.contract;
      if (!contract) return [];
      const title = excerpt(plainText(contract.objective), 100);
      const detail = [{ text: `active · version ${contract.contract_version}`, dim: true }];
      const page = (): Page => ({ key: KEY, title: "Mission", content: () => statusBlocks(screen) });
      return [{ key: KEY, row: () => ({ title, detail }), page }];
    },
    remarks: (isEmpty) => isEmpty ? remark(NO_MISSION) : [],
  };
}
