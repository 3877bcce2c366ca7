import type { ITaggable, TagManager } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { CertificateBase } from './certificate-base';
import type { CertificateProps } from './options';
import { certificateProperties, certificateTags } from './properties';
import { addResource } from './provider';

/**
 * A certificate, in any region, that blocks the deployment until ACM has issued it.
 *
 * @resource Custom::Certificate
 */
export class Certificate extends CertificateBase implements ITaggable {
  /** The ARN of the issued certificate. */
  public readonly certificateArn: string;

  /** The certificate's tags. */
  public readonly tags: TagManager;

  public constructor(scope: Construct, id: string, props: CertificateProps) {
    super(scope, id, props.region);
    this.tags = certificateTags(props);
    this.certificateArn = addResource(this, 'Certificate', props, certificateProperties(props, this.tags)).ref;
    if (props.removalPolicy) {
      this.applyRemovalPolicy(props.removalPolicy);
    }
  }
}
