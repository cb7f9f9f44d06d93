import type { LoadedConfig } from '../config/load.js';
import type { TurnContext } from '../core/turn-context.js';
import type { CatalogSkill } from '../skills/catalog.js';
import type { WorkflowCall } from '../skills/gate.js';
import { MAX_SHOWN_CHARS, type SkillResult } from '../skills/result.js';
import { workflowTool } from '../skills/skill.js';
import { Definitions } from './definitions.js';
import { type Fields, fitFields, jsonSchemaOf, Misfit, type Values } from './fields.js';
import { everyNode } from './graph.js';
import type { WorkflowConfig } from './node.js';
import type { Runs } from './runs.js';
import type { WorkflowServices } from './services.js';

/** The workflows of one config. The gate offers them as tools, and hands their calls back here. */
export class Workflows {
  readonly skills: CatalogSkill[];
  private readonly definitions: Definitions;

  constructor(
    { config, written, secretVariables }: LoadedConfig<{ workflows: Record<string, WorkflowConfig> }>,
    private readonly runs: Runs,
    private readonly retentionMs: number,
    private readonly services: () => WorkflowServices,
  ) {
    const source = { workflows: config.workflows, written: written.workflows as Values, secrets: secretVariables };
    this.definitions = new Definitions(source, runs.stored.blobs);
    this.skills = Object.entries(source.workflows).map(([name, workflow]) => skillOf(name, workflow));
    if (this.skills.length > 0) runs.inUse = true;
  }

  readonly run = async (call: WorkflowCall, context: TurnContext): Promise<SkillResult> => {
    const { conduct } = await import('./run/conduct.js');
    const { definitions, runs, retentionMs } = this;
    runs.inUse = true;
    return conduct({ definitions, stored: runs.stored, retentionMs, services: this.services() }, call, context);
  };
}

/** It counts as a read, since each of its writes passes the gate by itself. */
function skillOf(name: string, { description, inputs, nodes, roles, private: secluded }: WorkflowConfig): CatalogSkill {
  const tools: ReturnType<CatalogSkill['toolset']['tools']> = [
    {
      workflow: name,
      description: description ?? `Runs the workflow ${name}.`,
      effect: 'read',
      arguments: () => ({ jsonSchema: jsonSchemaOf(inputs), bound: [], parse: (args) => fitInputs(inputs, args) }),
    },
  ];
  return {
    name: workflowTool(name),
    config: { roles, private: secluded, maxResultChars: MAX_SHOWN_CHARS },
    asksApproval: everyNode(nodes).some(({ type }) => type === 'approval'),
    toolset: { tools: () => tools },
  };
}

/** Gives the reason where they do not fit. */
export function fitInputs(inputs: Fields, given: Values): Values | string {
  try {
    return fitFields(inputs, given);
  } catch (error) {
    if (error instanceof Misfit) return error.message;
    throw error;
  }
}
