import { App, Tags } from 'aws-cdk-lib';
import { CustomerDomainStack } from './customer-domain.mts';
import { SiteStack } from './site.mts';

const app = new App();
const env = { region: 'eu-west-1' };

new SiteStack(app, 'Site', { env });
new CustomerDomainStack(app, 'CustomerDomain', { env });

Tags.of(app).add('team', 'web', { includeResourceTypes: ['AWS::CertificateManager::Certificate'] });
