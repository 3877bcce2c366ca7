// Props become the provider's properties here. Their values are the provider's to judge.

import { type Duration, TagManager, TagType, Tokenization } from 'aws-cdk-lib';
import type { CertificateProps, DomainOptions, ValidationOptions } from './options';
import type { Properties } from './provider';

/** Props of DnsValidatedCertificate that mean nothing to a shared provider, and what to do about each. */
const UNSUPPORTED = {
  customResourceRole: 'the provider runs with its own role. Remove it; for a zone in another account, set route53RoleArn',
  route53Endpoint: "the provider uses its partition's Route 53 endpoint. Remove it",
};

/** A duration as the provider and CloudFormation read it. */
export function seconds(duration: Duration): string {
  return Tokenization.stringifyNumber(duration.toSeconds());
}

/** The properties that all resource types share. */
export function sharedProperties(options: ValidationOptions, validationDomains?: Record<string, string>): Properties {
  const { hostedZones, dnsByDomain } = options;
  const entries = Object.keys({ ...hostedZones, ...dnsByDomain, ...validationDomains }).map((name) => ({
    DomainName: name,
    ...domainProperties({ hostedZone: hostedZones?.[name], ...dnsByDomain?.[name] }),
    ValidationDomain: validationDomains?.[name],
  }));
  return {
    ...domainProperties(options),
    DomainValidationOptions: entries.length > 0 ? entries : undefined,
    Timeout: options.timeout && seconds(options.timeout),
    DnsCheck: options.dnsCheck,
  };
}

/** The properties of a resource that requests a certificate. */
export function certificateProperties(props: CertificateProps, tags: TagManager): Properties {
  refuseUnsupported(props);
  const validation = props.validation?.props;
  const options = {
    ...props,
    hostedZone: props.hostedZone ?? validation?.hostedZone,
    hostedZones: { ...validation?.hostedZones, ...props.hostedZones },
  };
  return {
    DomainName: props.domainName,
    SubjectAlternativeNames: props.subjectAlternativeNames,
    Region: props.region,
    ValidationMethod: props.validation?.method,
    KeyAlgorithm: props.keyAlgorithm?.name,
    CertificateExport: enabled(props.allowExport),
    CertificateTransparencyLoggingPreference: enabled(props.transparencyLoggingEnabled),
    CertificateAuthorityArn: props.certificateAuthorityArn,
    CleanupRecords: props.cleanupRoute53Records,
    Revision: props.revision,
    Tags: tags.renderedTags,
    ...sharedProperties(options, validation?.validationDomains),
  };
}

/** A certificate's tags, which `Tags.of()` selects by the native resource's type. */
export function certificateTags(props: CertificateProps): TagManager {
  const tags = new TagManager(TagType.KEY_VALUE, 'AWS::CertificateManager::Certificate');
  if (props.certificateName) {
    // Tags.of().add() has priority 100, and a Name meant for a whole stack should not win.
    tags.setTag('Name', props.certificateName, 101);
  }
  return tags;
}

function domainProperties(options: DomainOptions): Properties {
  return {
    HostedZoneId: options.hostedZone?.hostedZoneId,
    Route53RoleArn: options.route53RoleArn,
    Route53RoleExternalId: options.route53RoleExternalId,
    ExternalDns: options.externalDns,
  };
}

function enabled(flag?: boolean): string | undefined {
  if (flag === undefined) {
    return undefined;
  }
  return flag ? 'ENABLED' : 'DISABLED';
}

// The compiler sees a surplus prop only in an object literal.
function refuseUnsupported(props: CertificateProps): void {
  for (const [name, advice] of Object.entries(UNSUPPORTED)) {
    if (Reflect.get(props, name) !== undefined) {
      throw new Error(`certwait cannot honour ${name} on the certificate for ${props.domainName}: ${advice}.`);
    }
  }
}
