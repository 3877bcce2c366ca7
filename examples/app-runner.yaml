AWSTemplateFormatVersion: "2010-09-09"
Description: An App Runner service at a zone's apex and its www name. App Runner takes no new customers.

Parameters:
  ZoneName:
    Type: String
    Default: example.com
    Description: The name of one of this account's public hosted zones, without the final dot.
  ServiceArn:
    Type: String
    Description: The App Runner service.

Resources:
  Domain:
    Type: Custom::AppRunnerDomain
    Properties:
      ServiceToken: !ImportValue certwait-ServiceToken
      ServiceArn: !Ref ServiceArn
      DomainName: !Ref ZoneName

  # An alias, since an apex cannot have a CNAME.
  Apex:
    Type: AWS::Route53::RecordSet
    Properties:
      HostedZoneName: !Sub ${ZoneName}.
      Name: !GetAtt Domain.DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.DNSTarget
        HostedZoneId: !GetAtt Domain.AliasHostedZoneId

  Www:
    Type: AWS::Route53::RecordSet
    Properties:
      HostedZoneName: !Sub ${ZoneName}.
      Name: !Sub www.${Domain.DomainName}
      Type: CNAME
      TTL: 300
      ResourceRecords: [!GetAtt Domain.DNSTarget]

Outputs:
  DNSTarget:
    Value: !GetAtt Domain.DNSTarget
