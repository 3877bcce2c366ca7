import { CfnResource, Fn } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { ProviderOptions } from './options';

/** The properties of a CloudFormation resource. Those that are undefined are left out. */
export type Properties = Record<string, unknown>;

/** Imports one of the exports of the provider's stack. */
export function providerExport(options: ProviderOptions, name: string): string {
  return Fn.importValue(`${options.providerStackName ?? 'certwait'}-${name}`);
}

/** Gives `scope` its default child: a resource of the type `Custom::<type>`, served by the provider. */
export function addResource(
  scope: Construct,
  type: string,
  options: ProviderOptions,
  properties: Properties,
): CfnResource {
  // CloudFormation lets no logical ID change its type. With the type in the ID,
  // any other construct can be swapped for this one under the same construct ID.
  const resource = new CfnResource(scope, `Certwait${type}`, {
    type: `Custom::${type}`,
    properties: {
      ServiceToken: options.serviceToken ?? providerExport(options, 'ServiceToken'),
      ...properties,
    },
  });
  scope.node.defaultChild = resource;
  return resource;
}
