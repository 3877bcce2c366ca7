AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  A certificate whose hosted zone is in another account. Deploy central-dns-role.yaml
  there first, and list its role in the provider's AllowedRoleArns parameter.

Parameters:
  DomainName:
    Type: String
    Default: api.example.org
  Route53RoleArn:
    Type: String
    Default: arn:aws:iam::444455556666:role/certwait-dns
    Description: The RoleArn output of central-dns-role.yaml.
  ExternalId:
    Type: String
    Default: certwait
    Description: The ExternalId given to central-dns-role.yaml.

Resources:
  Certificate:
    Type: Custom::Certificate
    Properties:
      ServiceToken: !ImportValue certwait-ServiceToken
      DomainName: !Ref DomainName
      Route53RoleArn: !Ref Route53RoleArn
      Route53RoleExternalId: !Ref ExternalId

Outputs:
  CertificateArn:
    Value: !Ref Certificate
