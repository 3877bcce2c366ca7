AWSTemplateFormatVersion: "2010-09-09"
Description: A CloudFront site from a stack in any region, with its certificate in us-east-1.

Parameters:
  DomainName:
    Type: String
    Default: example.com
    Description: A name in one of this account's public hosted zones.
  OriginDomainName:
    Type: String
    Default: origin.example.com

Resources:
  Certificate:
    Type: Custom::Certificate
    Properties:
      ServiceToken: !ImportValue certwait-ServiceToken
      Region: us-east-1
      DomainName: !Ref DomainName
      SubjectAlternativeNames:
        - !Sub www.${DomainName}
      CleanupRecords: true

  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Aliases:
          - !Ref DomainName
          - !Sub www.${DomainName}
        ViewerCertificate:
          AcmCertificateArn: !Ref Certificate
          SslSupportMethod: sni-only
          MinimumProtocolVersion: TLSv1.2_2021
        Enabled: true
        Origins:
          - Id: origin
            DomainName: !Ref OriginDomainName
            CustomOriginConfig: {OriginProtocolPolicy: https-only}
        DefaultCacheBehavior:
          TargetOriginId: origin
          ViewerProtocolPolicy: redirect-to-https
          CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6 # the managed policy CachingOptimized

Outputs:
  CertificateArn:
    Value: !Ref Certificate
